#!/usr/bin/env bash
# Checks without a GPU that nvcc and the host compiler traced the same programs. Each kernel that
# either instantiated has a wrapper, and each of the host's a finder.
# Usage: check_traces.sh UNOPTIMISED_OBJECT
set -euo pipefail
of_either=$(nm "$1" | grep -c 'dotcast.*__wrapper__device_stub_')
of_host=$(nm "$1" | grep -c ' _ZN7dotcast6detail11find_kernel')
echo "$of_either kernels, of which the host knows $of_host"
[ "$of_either" = "$of_host" ]
