# install_packages GROUP...: installs the Debian or Ubuntu packages whose files are missing.
# An entry is a package, and a command or header that shows that it is there.
declare -A package_groups=(
  [library]="g++:g++ cmake:cmake ninja-build:ninja libsleef-dev:sleef.h libhwy-dev:hwy/highway.h
             libtbb-dev:oneapi/tbb.h nlohmann-json3-dev:nlohmann/json.hpp doctest-dev:doctest/doctest.h"
  [tests]="clang:clang++ git:git python3:python3"
  [sanitizers]="libclang-rt-dev:clang-runtime"
  [mpi]="libopenmpi-dev:mpicxx openmpi-bin:mpirun"
  [dlpack]="libdlpack-dev:dlpack/dlpack.h"
  [peers]="libeigen3-dev:eigen3/Eigen/Core xtensor-dev:xtensor/xadapt.hpp libxsimd-dev:xsimd/xsimd.hpp"
  [ci]="ccache:ccache clang-format-19:clang-format-19 clang-tidy-19:clang-tidy-19"
)

is_present() {
  command -v "$1" >/dev/null && return
  if [ "$1" = clang-runtime ]; then
    compgen -G "$(clang++ -print-resource-dir 2>/dev/null)/lib/*/libclang_rt.asan*" >/dev/null
    return
  fi
  local prefix prefixes
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}/usr/local:/usr"
  for prefix in "${prefixes[@]}"; do
    [ -f "$prefix/include/$1" ] || [ -f "$prefix/include/$(uname -m)-linux-gnu/$1" ] && return
  done
  return 1
}

install_packages() {
  local group entry missing=() sudo=()
  for group in "$@"; do
    for entry in ${package_groups[$group]}; do
      is_present "${entry#*:}" || missing+=("${entry%%:*}")
    done
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Please install your system's equivalents of these Debian packages: ${missing[*]}" >&2
    return 1
  fi
  echo "Installing missing packages: ${missing[*]}" >&2
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >&2
}
