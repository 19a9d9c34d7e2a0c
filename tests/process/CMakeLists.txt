# Tests of what a process has only once: CUDA's contexts and driver, and MPI's start and end.
if(DOTCAST_CUDA)
  dotcast_add_suite(cuda_state CUDA cuda_state.cu)
  target_link_options(cuda_state PRIVATE LINKER:--wrap=cudaDeviceGetAttribute,--wrap=cudaMemPoolCreate)
  foreach(case no_pools release_memory reset host_memory second_gpu)
    dotcast_add_test(cuda_${case} "" cuda_state --only-on-gpu --test-case=${case}:*)
  endforeach()
  set_tests_properties(cuda_release_memory PROPERTIES RUN_SERIAL ON)
  set_tests_properties(cuda_second_gpu PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")

  add_library(old_driver MODULE old_driver.cpp)
  set_target_properties(old_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY old_driver)
  add_test(NAME old_driver_is_named COMMAND cuda_state --only-on-gpu)
  set_tests_properties(old_driver_is_named PROPERTIES
    ENVIRONMENT_MODIFICATION "DOTCAST_DEVICE=unset:;LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/old_driver"
    PASS_REGULAR_EXPRESSION "^dotcast: running on the CPU: the NVIDIA driver is for CUDA 11.4[^\n]*\nTesting on cpu")
endif()

if(MPI_FOUND)
  dotcast_add_program(mpi_lifetime CXX mpi_lifetime.cpp)
  target_link_libraries(mpi_lifetime PRIVATE MPI::MPI_CXX)
  foreach(scenario one_after_another outliving_finalize split_first recovering giving_up)
    dotcast_add_test(mpi_${scenario} "${mpi_settings};DOTCAST_DEVICE=cpu" ${MPIEXEC_EXECUTABLE} -n 3
                     $<TARGET_FILE:mpi_lifetime> ${scenario})
    set_tests_properties(mpi_${scenario} PROPERTIES TIMEOUT 120)
  endforeach()
  set_tests_properties(mpi_giving_up PROPERTIES PASS_REGULAR_EXPRESSION "Ending the job")
endif()
