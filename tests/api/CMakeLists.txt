# Each public header compiles alone, without a warning, under each compiler of the build.
set(headers dotcast)
if(DLPACK_INCLUDE_DIR)
  list(APPEND headers dlpack)
endif()
if(MPI_FOUND)
  list(APPEND headers mpi)
endif()
set(extensions cpp)
if(DOTCAST_CUDA)
  list(APPEND extensions cu)
endif()
foreach(header ${headers})
  foreach(extension ${extensions})
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${header}.${extension})
    file(CONFIGURE OUTPUT ${source} CONTENT "#include <dotcast/${header}.hpp>\n")
    list(APPEND sources ${source})
  endforeach()
endforeach()
add_library(headers_alone OBJECT ${sources})
target_compile_options(headers_alone PRIVATE ${dotcast_warnings})
target_link_libraries(headers_alone PRIVATE dotcast::dotcast $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)

if(DOTCAST_CLANG AND Python3_FOUND)
  add_test(NAME reference_is_whole COMMAND_EXPAND_LISTS
           COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/check_reference.py ${DOTCAST_CLANG}
                   "--include=dotcast/$<JOIN:${headers},.hpp;--include=dotcast/>.hpp"
                   "-I$<JOIN:$<TARGET_PROPERTY:headers_alone,INCLUDE_DIRECTORIES>,;-I>")
endif()
