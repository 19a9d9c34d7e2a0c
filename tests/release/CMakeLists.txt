# Users' programs, written against release 0.1.0: between them they use every name of its reference.
# Never edit their sources. If one fails, the library has broken a user's program.
set(DOTCAST_PROGRAM_SIMD baseline)  # Their subject is the API.
set(programs numbers functions arrays verbs)
if(DLPACK_INCLUDE_DIR)
  list(APPEND programs dlpack)
endif()
foreach(program ${programs})
  dotcast_add_program(release_${program} BEST ${program}.cpp)
  dotcast_add_test(release_${program}_on_cpu DOTCAST_DEVICE=cpu release_${program})
  if(DOTCAST_CUDA)
    dotcast_add_test(release_${program}_on_gpu "" release_${program} --only-on-gpu)
  endif()
endforeach()
if(DLPACK_INCLUDE_DIR)
  target_include_directories(release_dlpack SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
endif()

if(MPI_FOUND)
  dotcast_add_program(release_mpi BEST mpi.cpp)
  target_link_libraries(release_mpi PRIVATE MPI::MPI_CXX)
  dotcast_add_test(release_mpi "${mpi_settings}" ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:release_mpi>)
endif()
