# Unless the user names architectures, kernels are built for Turing, as nvcc 13 does by itself. That
# includes PTX, which the driver compiles for any newer GPU. The default of nvcc 12 is 52, too old.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "CUDA architectures")
elseif("$CACHE{CMAKE_CUDA_ARCHITECTURES}" STREQUAL "52")
  message(STATUS "dotcast: raising CMAKE_CUDA_ARCHITECTURES from nvcc's default, 52, to 75")
  set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE 75)
endif()
