find_package(doctest REQUIRED)
find_package(Python3 QUIET COMPONENTS Interpreter)
find_program(DOTCAST_CLANG clang++)

function(dotcast_add_suite name language)
  dotcast_add_program(${name} ${language} ${PROJECT_SOURCE_DIR}/tests/support/main.cpp ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE DOTCAST_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data"
                                             DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  target_link_libraries(${name} PRIVATE doctest::doctest nlohmann_json::nlohmann_json)
endfunction()

# dotcast_add_test(name "VARIABLE=value;..." command...). Exit status 77 means skipped.
function(dotcast_add_test name environment)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 1200)
endfunction()

file(GLOB lifter CONFIGURE_DEPENDS lift/*.cpp)
file(GLOB both_devices CONFIGURE_DEPENDS array/*.cpp expression/*.cpp math/*.cpp verbs/*.cpp)
file(GLOB host_only CONFIGURE_DEPENDS runtime/*.cpp)
file(GLOB gpu_only CONFIGURE_DEPENDS runtime/*.cu)
if(DLPACK_INCLUDE_DIR)
  list(APPEND both_devices interop/dlpack.cpp)
  include_directories(SYSTEM ${DLPACK_INCLUDE_DIR})
endif()

dotcast_add_suite(suite_cpp CXX ${lifter} ${both_devices} ${host_only})
dotcast_add_test(suite_cpp DOTCAST_DEVICE=cpu suite_cpp)
foreach(set baseline avx2 avx512)
  dotcast_add_test(suite_${set} "DOTCAST_DEVICE=cpu;DOTCAST_SIMD=${set}" suite_cpp --test-suite-exclude=huge)
endforeach()

if(DOTCAST_CUDA)
  dotcast_add_suite(suite_cuda CUDA ${lifter} ${both_devices} ${gpu_only})
  dotcast_add_test(suite_cuda_on_cpu DOTCAST_DEVICE=cpu suite_cuda --test-suite-exclude=huge)
  dotcast_add_test(suite_cuda_on_gpu "" suite_cuda --only-on-gpu)
  dotcast_add_test(absent_gpu_fails "DOTCAST_DEVICE=gpu;CUDA_VISIBLE_DEVICES=-1" suite_cuda)
  set_tests_properties(absent_gpu_fails PROPERTIES PASS_REGULAR_EXPRESSION "^dotcast::gpu: there is no GPU 0")
endif()

# CMake has one C++ compiler for each build, so clang's objects come from commands of their own.
set(include_flags "-I$<JOIN:$<TARGET_PROPERTY:suite_cpp,INCLUDE_DIRECTORIES>,;-I>")
if(DOTCAST_CLANG AND NOT CMAKE_CROSSCOMPILING)
  foreach(source ${lifter} ${CMAKE_CURRENT_SOURCE_DIR}/support/main.cpp)
    cmake_path(GET source STEM stem)
    add_custom_command(
      OUTPUT clang_${stem}.o DEPENDS ${source} DEPFILE clang_${stem}.d COMMAND_EXPAND_LISTS VERBATIM
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${DOTCAST_CLANG} -std=c++20 -O1 -fPIE -fconstexpr-steps=200000000
              "${include_flags}" "-D$<JOIN:$<TARGET_PROPERTY:suite_cpp,COMPILE_DEFINITIONS>,;-D>"
              -MD -MF clang_${stem}.d -c ${source} -o clang_${stem}.o)
    list(APPEND clang_objects clang_${stem}.o)
  endforeach()
  add_executable(suite_clang ${clang_objects})
  set_target_properties(suite_clang PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(suite_clang PRIVATE dotcast::dotcast)
  dotcast_add_test(suite_clang DOTCAST_DEVICE=cpu suite_clang)
endif()

if(MPI_FOUND)
  dotcast_add_suite(suite_mpi BEST interop/mpi.cpp)
  target_link_libraries(suite_mpi PRIVATE MPI::MPI_CXX)
  set(mpi_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
      PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_btl=self,vader)
  foreach(ranks 1 2 3)
    dotcast_add_test(mpi_${ranks} "${mpi_settings}" ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:suite_mpi>)
  endforeach()
endif()

if(Python3_FOUND)
  add_subdirectory(docs)
  set(compilers ${CMAKE_CXX_COMPILER})
  if(DOTCAST_CLANG)
    list(APPEND compilers ${DOTCAST_CLANG})
  endif()
  if(DOTCAST_CUDA)
    list(APPEND compilers ${CMAKE_CUDA_COMPILER})
    dotcast_add_test(ptx "" ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/ptx/check_ptx.py
                     ${CMAKE_CUDA_COMPILER} ${dotcast_include_dir})
  endif()
  foreach(compiler ${compilers})
    cmake_path(GET compiler FILENAME name)
    dotcast_add_test(compile_fail_${name} "" ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/compile_fail/check.py
                     ${compiler} ${dotcast_include_dir})
  endforeach()
endif()

dotcast_add_test(consumers "" ${CMAKE_CURRENT_SOURCE_DIR}/consumer/check.sh ${PROJECT_BINARY_DIR} ${DOTCAST_CUDA})
if(DOTCAST_BUILD_EXAMPLES)
  include(examples.cmake)
endif()
add_subdirectory(bench)
