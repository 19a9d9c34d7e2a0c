# Finds nvcc, and decides whether the GPU back end is built.
if(NOT DEFINED DOTCAST_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(CMAKE_CUDA_COMPILER)
  set(dotcast_has_nvcc ON)
else()
  set(dotcast_has_nvcc OFF)
endif()
option(DOTCAST_CUDA "Build the GPU back end" ${dotcast_has_nvcc})

# Unless the user names architectures, nvcc's default holds. It includes PTX, which the driver
# compiles for any newer GPU, so a build on a machine without one still runs.
if(DOTCAST_CUDA)
  enable_language(CUDA)
  find_package(CUDAToolkit 13 REQUIRED)
endif()
