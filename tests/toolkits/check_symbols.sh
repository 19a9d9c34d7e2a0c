#!/usr/bin/env bash
# Checks that the AVX-512 kernels define no function that the linker could hand to other files,
# whose CPU may lack the instructions. Usage: check_symbols.sh COMPILER INCLUDE SLEEF_INCLUDE
set -euo pipefail
object=$(mktemp)
trap 'rm -f "$object"' EXIT
"$1" -std=c++20 -O3 -fPIC -fno-math-errno -fno-trapping-math -m{avx2,fma,avx512{f,bw,dq,vl}} -I"$2" -idirafter "$3" \
  -DDOTCAST_KERNELS=avx512_kernels -DDOTCAST_VECTOR_BYTES=64 -c "$2/dotcast/runtime/cpu/kernels.cpp" -o "$object"
shared=$(nm --demangle --defined-only "$object" | awk '$2 ~ /^[TW]$/ && $3 != "__clang_call_terminate"')
[ -z "$shared" ] || { printf 'These must be inlined or private:\n%s\n' "$shared"; exit 1; }
