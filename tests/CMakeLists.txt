find_package(doctest REQUIRED)

function(dotcast_add_suite name language)
  dotcast_add_program(${name} ${language} support/main.cpp ${ARGN})
  target_include_directories(${name} PRIVATE .)
  target_compile_definitions(${name} PRIVATE DOTCAST_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
                                             DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  target_link_libraries(${name} PRIVATE doctest::doctest nlohmann_json::nlohmann_json)
endfunction()

file(GLOB lifter CONFIGURE_DEPENDS lift/*.cpp)
file(GLOB both_devices CONFIGURE_DEPENDS array/*.cpp expression/*.cpp math/*.cpp verbs/*.cpp)
file(GLOB host_only CONFIGURE_DEPENDS runtime/*.cpp)
file(GLOB gpu_only CONFIGURE_DEPENDS runtime/*.cu)

dotcast_add_suite(suite_cpp CXX ${lifter} ${both_devices} ${host_only})
if(DOTCAST_CUDA)
  dotcast_add_suite(suite_cuda CUDA ${lifter} ${both_devices} ${gpu_only})
endif()
add_subdirectory(bench)
