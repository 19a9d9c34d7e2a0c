# Every C++ block of the manual, compiled and run.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(snippets ${CMAKE_CURRENT_BINARY_DIR}/snippets.cpp)
set(includes "")
foreach(page ${pages})
  cmake_path(GET page STEM stem)
  add_custom_command(OUTPUT ${stem}.hpp DEPENDS ${page} extract.py
                     COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/extract.py ${page} ${stem}.hpp)
  list(APPEND extracted ${stem}.hpp)
  string(APPEND includes "#include \"${stem}.hpp\"\n")
endforeach()
file(CONFIGURE OUTPUT ${snippets} CONTENT "${includes}")

# The suites test optimised code.
set(DOTCAST_PROGRAM_OPTIMIZATION -O0)
set(DOTCAST_PROGRAM_SIMD baseline)
dotcast_add_suite(suite_docs BEST ${snippets})
target_sources(suite_docs PRIVATE ${extracted})
if(MPI_FOUND)
  target_link_libraries(suite_docs PRIVATE MPI::MPI_CXX)
endif()
dotcast_add_test(suite_docs "${mpi_settings}" suite_docs)
