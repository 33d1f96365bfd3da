#!/usr/bin/env bash
# Tests and times the first GPU of this machine. `make test-card` configures the build for it.
set -euo pipefail
cd "$(dirname "$0")/.."

devices=$(build/wavemm-bench --info)
echo "$devices"
if [[ ! $devices =~ (cuda|hip):0 ]]; then
  echo "There is no GPU to test; the lines above say why." >&2
  exit 1
fi
backend=${BASH_REMATCH[1]}

# Every step runs, so that one report shows all that is wrong.
failed=()
step() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}

# These need the vendor's toolkit, which the library itself does not.
fragment_programs() {
  local programs
  mapfile -t programs < <(ninja -C build -t targets all | grep -oE "^[a-z_]+-$backend\b:" | tr -d :)
  if ((${#programs[@]} == 0)); then
    echo "Skipped: CMake found no toolkit to build them with."
    return
  fi
  cmake --build build --target "${programs[@]}" &&
    "build/tests/wave-$backend" --gtest_brief=1 &&
    ctest --test-dir build --output-on-failure --tests-regex "^FragmentSample.*-$backend"
}

step conformance build/tests/conformance-tests --gtest_brief=1 --gtest_filter="*/$backend-Slow*"
step 'fragment API' fragment_programs
step speed build/wavemm-bench --backend "$backend" --yaml suites/gpu.yaml --verify --table \
  --filter '^(dense|decode|midsize|ragged)/(bf16|f16)' --json build/card.json

if ((${#failed[@]} > 0)); then
  printf 'Failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
echo "All passed. The times are in build/card.json."
