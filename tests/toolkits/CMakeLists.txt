# A user's project with no settings of its own, which check.sh builds with each toolkit.
cmake_minimum_required(VERSION 3.25)
project(toolkits LANGUAGES CXX CUDA)
add_subdirectory(../.. dotcast)

add_executable(every_kernel every_kernel.cu)
target_link_libraries(every_kernel PRIVATE dotcast::dotcast)
target_compile_options(every_kernel PRIVATE -Werror=all-warnings)
