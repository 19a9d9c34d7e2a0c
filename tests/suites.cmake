# How test programs are built and run.

add_library(doctest_runner STATIC support/doctest.cpp)
target_compile_definitions(doctest_runner PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(doctest_runner PUBLIC doctest::doctest)

set(DOTCAST_TESTS_PER_FILE 6 CACHE STRING "How many test files to compile together, to share their templates")

# Sets `result` to files that include the others in groups, each in a namespace of its own. A file
# with conditional parts stays alone.
function(dotcast_group_tests result name)
  set(groups "")
  set(count 0)
  foreach(source ${ARGN})
    cmake_path(ABSOLUTE_PATH source)
    file(STRINGS ${source} conditions REGEX "^#if")
    if(conditions OR DOTCAST_TESTS_PER_FILE EQUAL 1)
      list(APPEND groups ${source})
      continue()
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    math(EXPR number "${count} / ${DOTCAST_TESTS_PER_FILE}")
    math(EXPR count "${count} + 1")
    file(STRINGS ${source} headers REGEX "^#include")
    cmake_path(GET source PARENT_PATH folder)
    list(TRANSFORM headers REPLACE "\"\\.\\." "\"${folder}/..")
    list(APPEND headers_${number} ${headers})
    string(APPEND bodies_${number} "namespace part_${count} {\n#include \"${source}\"  // NOLINT\n}\n")
  endforeach()
  foreach(group RANGE ${count})
    if(DEFINED bodies_${group})
      set(file ${CMAKE_CURRENT_BINARY_DIR}/grouped/${name}_${group}.cpp)
      list(JOIN headers_${group} "\n" headers)
      file(CONFIGURE OUTPUT ${file} CONTENT "${headers}\n${bodies_${group}}")
      list(APPEND groups ${file})
    endif()
  endforeach()
  set(${result} ${groups} PARENT_SCOPE)
endfunction()

function(dotcast_add_suite name language)
  dotcast_add_program(${name} ${language} ${PROJECT_SOURCE_DIR}/tests/support/main.cpp ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE DOTCAST_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  target_link_libraries(${name} PRIVATE doctest_runner nlohmann_json::nlohmann_json)
endfunction()

# dotcast_add_test(name "VARIABLE=value;..." command...). Exit status 77 means skipped.
function(dotcast_add_test name environment)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 1200)
endfunction()

# CMake has one C++ compiler for each build, so clang's objects come from commands of their own.
function(dotcast_add_clang_suite name)
  set(includes "-I$<JOIN:$<TARGET_PROPERTY:suite_cpp,INCLUDE_DIRECTORIES>,;-I>")
  set(definitions "-D$<JOIN:$<TARGET_PROPERTY:suite_cpp,COMPILE_DEFINITIONS>,;-D>")
  foreach(source ${ARGN} ${PROJECT_SOURCE_DIR}/tests/support/main.cpp)
    cmake_path(GET source STEM stem)
    add_custom_command(
      OUTPUT clang_${stem}.o DEPENDS ${source} DEPFILE clang_${stem}.d COMMAND_EXPAND_LISTS VERBATIM
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${DOTCAST_CLANG} -std=c++20 -O1 -fPIE -w -fconstexpr-steps=200000000
              "${includes}" "${definitions}" -MD -MF clang_${stem}.d -c ${source} -o clang_${stem}.o)
    list(APPEND objects clang_${stem}.o)
  endforeach()
  add_executable(${name} ${objects})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PRIVATE dotcast::dotcast doctest_runner)
endfunction()
