#!/usr/bin/env bash
# Builds a user's project with the oldest toolkit, and its kernels for old and new cards with each.
# Usage: check.sh BUILD OLDEST_NVCC [NEWER_NVCC]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$1
shift

echo "== a user's project with $1"
cmake -S "$here" -B "$build" -G Ninja -DCMAKE_CUDA_COMPILER="$1" -DDOTCAST_WERROR=ON >/dev/null
cmake --build "$build"
"$build/every_kernel"

for nvcc in "$@"; do
  echo "== Turing, Ampere and Blackwell with $nvcc"
  "$nvcc" -std=c++20 --extended-lambda -Werror=all-warnings --threads 0 -I"$build/dotcast/include" \
    -gencode=arch=compute_{75\,code=sm_75,86\,code=sm_86,120\,code=sm_120} \
    -c "$here/every_kernel.cu" -o "$build/every_kernel.o"
  "$here/check_traces.sh" "$build/every_kernel.o"
done
