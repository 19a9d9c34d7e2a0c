function(dotcast_add_benchmark name on_gpu)
  dotcast_add_program(${name} CXX harness.cpp ${ARGN})
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  target_compile_definitions(${name} PRIVATE DOTCAST_BENCH_ON_GPU=${on_gpu})
  target_link_libraries(${name} PRIVATE nlohmann_json::nlohmann_json)
endfunction()

if(DOTCAST_CUDA)
  file(GLOB gpu_workloads CONFIGURE_DEPENDS gpu_*.cu)
  dotcast_add_benchmark(bench_gpu true ${gpu_workloads})
endif()

dotcast_add_program(bench_cliffs BEST cliffs.cpp)
set_target_properties(bench_cliffs PROPERTIES EXCLUDE_FROM_ALL ON)

if(MPI_FOUND)
  dotcast_add_program(bench_halo BEST mpi_halo.cpp)
  set_target_properties(bench_halo PROPERTIES EXCLUDE_FROM_ALL ON)
  target_link_libraries(bench_halo PRIVATE MPI::MPI_CXX)
endif()

find_path(EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3)
find_path(XTENSOR_INCLUDE_DIR xtensor/xadapt.hpp)
if(EIGEN_INCLUDE_DIR AND XTENSOR_INCLUDE_DIR)
  dotcast_add_benchmark(bench_cpu false cpu_workloads.cpp cpu_gradients.cpp cpu_layouts.cpp cpu_plain.cpp
                        cpu_native.cpp)
  target_include_directories(bench_cpu SYSTEM PRIVATE ${EIGEN_INCLUDE_DIR} ${XTENSOR_INCLUDE_DIR})
  set_source_files_properties(cpu_native.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-DNDEBUG")
endif()

if(Python3_FOUND)
  add_test(NAME manual_matches_benchmark
           COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/tables.py ${PROJECT_SOURCE_DIR}/docs/bench_gpu.json
                   ${PROJECT_SOURCE_DIR}/docs/performance.md --check)
endif()
