cmake_minimum_required(VERSION 3.25)
project(dotcast VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Julia's broadcasting for C++, on NVIDIA GPUs and CPU vector units")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(cmake/cuda.cmake)
option(DOTCAST_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(DOTCAST_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})

include(cmake/library.cmake)
include(cmake/unity.cmake)
include(cmake/install.cmake)
include(cmake/programs.cmake)

if(DOTCAST_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(DOTCAST_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
