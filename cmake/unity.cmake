# The runtime's files are short and their headers long, so each folder is compiled as one file.
# Private names must therefore differ within a folder. A file that defines a macro stays alone.
option(DOTCAST_UNITY_BUILD "Compile each folder of the runtime as one file" ON)
set_target_properties(dotcast PROPERTIES UNITY_BUILD ${DOTCAST_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
foreach(source ${dotcast_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  get_source_file_property(language ${source} LANGUAGE)
  file(STRINGS ${source} macros REGEX "^#define")
  if(NOT language STREQUAL "CUDA" AND NOT macros)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endif()
endforeach()
# These share private names with their neighbours.
set_source_files_properties(runtime/plan/pair_tiling.cpp runtime/plan/tiling.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# g++ takes an included source for a header.
target_compile_options(dotcast PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
