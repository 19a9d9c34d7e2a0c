#!/usr/bin/env bash
# Builds and runs a user's project against dotcast in each form.
# Usage: check.sh BUILD WITH_CUDA [--installed-only]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$1
with_cuda=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset DOTCAST_DEVICE
cp -r "$here" "$work/project"

consume() {
  echo "== $1"
  cmake -S "$work/project" -B "$work/$1" -G Ninja "${@:2}" >/dev/null
  cmake --build "$work/$1" --parallel "$(nproc)"
  "$work/$1/program"
}

cmake --install "$build" --prefix "$work/installed" >/dev/null
mv "$work/installed" "$work/moved"
consume from_moved_prefix -DCMAKE_PREFIX_PATH="$work/moved" -DWITH_CUDA="$with_cuda"
[ "${3:-}" != --installed-only ] || exit 0

(cd "$build" && cpack -B "$work/packed" >/dev/null)
mkdir "$work/unpacked"
tar -xzf "$work"/packed/*.tar.gz -C "$work/unpacked" --strip-components=1
consume from_archive -DCMAKE_PREFIX_PATH="$work/unpacked"

# A repository of the working tree, so that uncommitted changes are tested too.
mkdir "$work/repository"
cp -r "$here"/../../{CMakeLists.txt,cmake,dsl,runtime} "$work/repository"
git -C "$work/repository" init -q -b main
git -C "$work/repository" add .
git -C "$work/repository" -c user.name=test -c user.email=test@example.invalid commit -qm Sources
consume by_fetch_content -DDOTCAST_URL="file://$work/repository" -D{DOTCAST,WITH}_CUDA="$with_cuda"
