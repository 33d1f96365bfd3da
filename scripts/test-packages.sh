#!/usr/bin/env bash
# Installs wavemm in each way that users may, outside the checkout, and multiplies with each.
# `make test-packages` builds the archive and the .deb first. pip and FetchContent take HEAD.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
version=$(build/wavemm-bench --version)
cd "$work"
export WAVEMM_CACHE_DIR=$work/cache WAVEMM_TUNING_FILE=$work/tuning.json

multiply_by_bench() {
  "$1" --backend cpu -m 65 -n 33 -k 17 --verify --table
  "$1" --backend sim --arch gfx1100 -r f16_r -m 65 -n 33 -k 17 --verify
}

# multiply_by_cmake FOLDER OPTION...
multiply_by_cmake() {
  cmake -S "$root/tests/packages" -B "$1" -G Ninja --log-level=WARNING "${@:2}"
  cmake --build "$1" --target multiply
  "$1/multiply"
}

echo "== the archive"
mkdir archive
tar -xzf "$root/build/packages/wavemm-$version-Linux.tar.gz" -C archive --strip-components=1
multiply_by_bench archive/bin/wavemm-bench
archive/bin/wavemm-rocblas-bench -f gemm --backend cpu | grep rocblas-Gflops
multiply_by_cmake found -DCMAKE_PREFIX_PATH="$work/archive"
libraries=$(dirname "$(find "$work/archive" -name libwavemm.so)")
read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs wavemm)
cc "$root/samples/multiply.c" "${flags[@]}" -o by-pkg-config
LD_LIBRARY_PATH=$libraries ./by-pkg-config

echo "== the .deb"
dpkg-deb --extract "$root"/build/packages/wavemm_"$version"_*.deb deb
multiply_by_bench deb/usr/bin/wavemm-bench

echo "== pip, from git and then from the wheel that this made"
python3 -m venv from-git
from-git/bin/pip install --quiet --cache-dir pip-cache "git+file://$root@$(git -C "$root" rev-parse HEAD)" numpy
from-git/bin/python "$root/samples/multiply.py"
python3 -m venv from-wheel
from-wheel/bin/pip install --quiet "$(find pip-cache -name 'wavemm-*.whl')[tune,cuda13]"
from-wheel/bin/python "$root/samples/multiply.py"
multiply_by_bench from-wheel/bin/wavemm-bench
from-wheel/bin/wavemm-tune --backend cpu --sizes 64,64,64 --types f32
env -u WAVEMM_NVRTC LD_DEBUG=libs from-wheel/bin/wavemm-bench --compile-only --arch sm_80 2>&1 |
  grep 'calling init: .*/from-wheel/.*/libnvrtc\.so'

echo "== FetchContent"
multiply_by_cmake fetched -DREPOSITORY="$root" -DCOMMIT="$(git -C "$root" rev-parse HEAD)"
