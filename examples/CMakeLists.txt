foreach(name black_scholes brownian complex_math gaussian_mixture gray_scott heat inverse_diffusion kernel_density
             kmeans lattice_boltzmann logistic_regression logloss mandelbrot nbody pendulum row_histogram
             transfer_entropy value_at_risk)
  dotcast_add_example(${name} BEST ${name}.cpp)
endforeach()

if(DOTCAST_CUDA)
  dotcast_add_example(interop CXX interop.cu)
endif()

if(MPI_FOUND)
  foreach(name brownian_mpi gray_scott_mpi)
    dotcast_add_example(${name} BEST ${name}.cpp)
    target_link_libraries(${name} PRIVATE MPI::MPI_CXX)
  endforeach()
endif()

if(DLPACK_INCLUDE_DIR)
  add_library(pytorch MODULE pytorch.cpp)
  target_include_directories(pytorch SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
  target_link_libraries(pytorch PRIVATE dotcast::dotcast)
  target_compile_options(pytorch PRIVATE -O2 ${dotcast_warnings})
  if(DOTCAST_CUDA)
    set_source_files_properties(pytorch.cpp PROPERTIES LANGUAGE CUDA)
  endif()
endif()
