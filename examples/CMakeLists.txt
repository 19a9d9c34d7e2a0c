foreach(name black_scholes brownian complex_math heat kernel_density kmeans logistic_regression logloss
             mandelbrot nbody pendulum row_histogram transfer_entropy)
  dotcast_add_example(${name} BEST ${name}.cpp)
endforeach()

if(DOTCAST_CUDA)
  dotcast_add_example(interop CXX interop.cu)
endif()

if(MPI_FOUND)
  dotcast_add_example(brownian_mpi BEST brownian_mpi.cpp)
  target_link_libraries(brownian_mpi PRIVATE MPI::MPI_CXX)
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
