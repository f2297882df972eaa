#!/usr/bin/env bash
# Usage: check_arm64.sh TOOLCHAIN_PREFIX CORE_BUILD_DIRECTORY
# Cross-compiles the kernels for arm64, runs their checks under qemu-user, and compares the bits with
# those of the kernels that CMake compiled for this machine.
set -euo pipefail
toolchain=$(cd "$1" && pwd)
native_objects=$(cd "$2/CMakeFiles/kernels_baseline.dir/cpp" && pwd)
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cpp=src/mavevo_core/cpp
build=(-std=c++17 -O2 -Wall -Wextra -Werror -ffp-contract=off -fno-math-errno -fno-strict-aliasing
  "-I$cpp" test/core/kernels_check.cpp)

c++ "${build[@]}" "$native_objects"/{flight,forage}/kernels.cpp.o -o "$scratch/native"
"$toolchain/bin/aarch64-conda-linux-gnu-g++" -static "${build[@]}" "$cpp"/{flight,forage}/kernels.cpp \
  -o "$scratch/arm64"
"$scratch/native" >"$scratch/native.txt"
"$toolchain/bin/qemu-execve-aarch64" "$scratch/arm64" >"$scratch/arm64.txt"
diff "$scratch/native.txt" "$scratch/arm64.txt"
awk '$4 <= 0 { exit 1 } END { print "arm64 gives the same bits in " NR " cases" }' "$scratch/arm64.txt"
