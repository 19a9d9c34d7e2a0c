# How this repository's own tests, benchmarks and examples are built.

set(DOTCAST_PROGRAM_OPTIMIZATION -O2 CACHE STRING "For tests, benchmarks and examples")
set(DOTCAST_PROGRAM_SIMD "" CACHE STRING "The only instruction set to compile their loops for")
mark_as_advanced(DOTCAST_PROGRAM_OPTIMIZATION DOTCAST_PROGRAM_SIMD)

option(DOTCAST_QUICK_TESTS "Test each feature once, unoptimised and under one compiler" OFF)
if(DOTCAST_QUICK_TESTS)
  set(DOTCAST_PROGRAM_OPTIMIZATION -O0)
  set(DOTCAST_PROGRAM_SIMD baseline)
endif()

# dotcast_add_program(name CXX|CUDA|BEST sources...). BEST is CUDA where there is nvcc.
function(dotcast_add_program name language)
  set(sources ${ARGN})
  if(language STREQUAL "CUDA" OR (language STREQUAL "BEST" AND DOTCAST_CUDA))
    # CMake gives a file one language, and the tests are built in both.
    set(sources "")
    foreach(source ${ARGN})
      cmake_path(ABSOLUTE_PATH source)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME folder)
      cmake_path(GET source STEM stem)
      set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/as_cuda/${folder}_${stem}.cu)
      file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${source}\"\n")
      list(APPEND sources ${wrapper})
    endforeach()
  endif()
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE dotcast::dotcast)
  target_compile_options(${name} PRIVATE ${DOTCAST_PROGRAM_OPTIMIZATION})
  if(DOTCAST_PROGRAM_SIMD)
    target_compile_definitions(${name} PRIVATE DOTCAST_ONLY_VECTOR_FORM=run_${DOTCAST_PROGRAM_SIMD})
  endif()
endfunction()

function(dotcast_add_example name language)
  dotcast_add_program(${name} ${language} ${ARGN})
  target_compile_options(${name} PRIVATE ${dotcast_warnings})
endfunction()

# Only the optional headers need these.
if(DOTCAST_BUILD_TESTS OR DOTCAST_BUILD_EXAMPLES)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
endif()
