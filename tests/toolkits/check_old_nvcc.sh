#!/usr/bin/env bash
# An nvcc that is too old gives a build for the CPU, and the reason. Usage: check_old_nvcc.sh SOURCE
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
printf '#!/bin/sh\necho "Cuda compilation tools, release 12.4, V12.4.131"\n' >"$work/nvcc"
chmod +x "$work/nvcc"
configure=(cmake -S "$1" -B "$work/build" -G Ninja -DCMAKE_CUDA_COMPILER="$work/nvcc" -DDOTCAST_BUILD_{TESTS,EXAMPLES}=OFF)

"${configure[@]}" 2>&1 | grep 'building for the CPU only.*is nvcc 12.4'
grep DOTCAST_CUDA:BOOL=OFF "$work/build/CMakeCache.txt"
"${configure[@]}" -DDOTCAST_CUDA=ON >"$work/log" 2>&1 && exit 1
grep 'is nvcc 12.4' "$work/log"
