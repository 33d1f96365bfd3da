#!/usr/bin/env bash
# Formatting and static checks of every source file. `make lint` provides the tools and the build.
set -euo pipefail
cd "$(dirname "$0")/.."

# each PATHSPEC... -- COMMAND...: runs the command on the matching files, if there are any.
each() {
  local pathspecs=()
  while [[ $1 != -- ]]; do
    pathspecs+=("$1")
    shift
  done
  git ls-files -z --cached --others --exclude-standard -- "${pathspecs[@]}" |
    xargs -0 --no-run-if-empty "${@:2}"
}

status=0
# Every check runs, so that one pass shows all there is to mend.
check() {
  echo "== $1"
  each "${@:2}" || status=1
}

check clang-format '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' '*.cl' -- clang-format-22 --dry-run --Werror
check shellcheck '*.sh' .ci/run -- shellcheck

if [[ -n $(each '*.py' -- echo) ]]; then
  scripts/setup.sh python-lint
  for part in report tune; do scripts/setup.sh $part; done
  export PYTHONPATH=$PWD/build/python-lint:$PWD/build/python PATH=$PWD/build/python-lint/bin:$PATH
  check 'ruff check' '*.py' -- ruff check --cache-dir build/ruff
  check 'ruff format' '*.py' -- ruff format --cache-dir build/ruff --diff
  check mypy '*.py' '*.pyi' ':!tests/' -- mypy --cache-dir build/mypy --strict
fi

check 'clang-tidy, device code' 'kernels/*.cu' -- -I FILE clang-tidy-22 --quiet FILE -- \
  -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_90a -std=c++17 -I. -Iinclude
# The build's compile commands show only the samples' simulated side.
hip=$(sed -n 's|^WAVEMM_HIP_INCLUDE_DIR:PATH=\(.*\)/include$|\1|p' build/CMakeCache.txt)
if [[ -n $hip ]]; then
  check 'clang-tidy, HIP sample' samples/fragments/runtime_gemm.cpp -- -I FILE clang-tidy-22 --quiet FILE \
    -- -x hip --offload-host-only -nogpulib --hip-path="$hip" -idirafter "$hip/include" -std=c++17 \
    -Iinclude '-DWAVEMM_INCLUDE_DIR=""'
fi
for gpu in gfx1100 gfx1201 gfx942; do
  check "clang-tidy, $gpu code" tests/wave/lint.cu -- -I FILE clang-tidy-22 --quiet FILE -- \
    -x hip --offload-device-only -nogpuinc -nogpulib --offload-arch=$gpu -std=c++17 -Iinclude
done
# The bench's drivers whose headers are absent have no compile command, nor has another CPU's path.
unbuilt=()
for file in bench/drivers/*.cpp src/cpu/isa/*.cpp; do
  grep -q "$file" build/compile_commands.json || unbuilt+=(":!$file")
done
check 'clang-tidy, Arm code' src/cpu/isa/neon.cpp -- -I FILE clang-tidy-22 --quiet FILE -- \
  --target=aarch64-linux-gnu -std=c++20 -Isrc
tidy=(-n 1 -P "${JOBS:-1}" clang-tidy-22 --quiet -p build --extra-arg=-Wno-unknown-warning-option)
check 'clang-tidy, C and fragments' '*.c' 'samples/*.cpp' 'tests/wave/*.cpp' 'tests/sim/*.cpp' 'tests/docs/*_example.cpp' -- "${tidy[@]}"
# The rest is all C++20, and parsing the same few headers would take a third of its time. Each file
# pays for all that is precompiled, so that is only what most of them use.
# tidy_with HEADER PATHSPEC...
tidy_with() {
  printf '#include <%s>\n' "$1" fmt/format.h algorithm functional memory vector >build/lint.hpp
  clang++-22 -std=c++20 -DNDEBUG -DFMT_HEADER_ONLY=1 -fpch-instantiate-templates build/lint.hpp -o build/lint.pch
  check "clang-tidy, host code with <$1>" "${@:2}" -- "${tidy[@]}" \
    --extra-arg={-include-pch,"$PWD"/build/lint.pch,-Xclang,-fno-validate-pch}
}
tidy_with string '*.cpp' ':!samples' ':!tests' "${unbuilt[@]}"
tidy_with gtest/gtest.h 'tests/*.cpp' ':!tests/wave' ':!tests/sim' ':!tests/docs/*_example.cpp'
exit "$status"
