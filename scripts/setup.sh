#!/usr/bin/env bash
# Installs what a Makefile target needs and this machine lacks. With nothing missing, does nothing.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()

# need PACKAGE PROBE...: notes the Debian package unless the probe succeeds.
need() {
  "${@:2}" >/dev/null 2>&1 || missing+=("$1")
}

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -E -x c++ -
}

has_library() {
  [[ $("${CXX:-c++}" -print-file-name="$1") == /* ]]
}

# Ubuntu 22.04 defaults to GCC 11, and has 12 beside it.
needs_gcc_12() {
  [[ -z ${CXX:-} ]] && command -v g++ >/dev/null && (($(g++ -dumpversion | cut -d. -f1) < 12))
}

install_missing() {
  ((${#missing[@]} > 0)) || return 0
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-true}" >/dev/null; then
    echo "Install these packages (Debian's names), then run make again: ${missing[*]}" >&2
    exit 1
  fi
  echo "Installing ${missing[*]}"
  # One unreachable third-party source fails the update, yet the install can still succeed.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
  missing=()
}

# pip_install FOLDER REQUIREMENT...: into a folder of its own, leaving the system's Python alone.
pip_install() {
  need python3-pip python3 -m pip --version
  install_missing
  echo "Fetching ${*:2}"
  python3 -m pip install --quiet --upgrade --only-binary :all: --target "$@"
}

has_modules() {
  PYTHONPATH=build/python python3 -c \
    'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))' "$@"
}

# Looks where the library does.
has_nvrtc() {
  [[ -n ${WAVEMM_NVRTC:-} ]] && return
  local folders folder
  IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
  for folder in "${folders[@]}" "${CUDA_HOME:-}/lib64" /usr/local/cuda/lib64 build/nvrtc; do
    [[ -e $folder/libnvrtc.so.13 || -e $folder/libnvrtc.so.12 ]] && return
  done
  [[ $(PATH=$PATH:/sbin ldconfig -p) =~ libnvrtc\.so\.1[23] ]]
}

# NVRTC compiles the GPU kernels: for use where there is a driver, and for checking them in CI.
provide_nvrtc() {
  has_nvrtc && return
  local driver wheel=nvidia-cuda-nvrtc==13.0.88
  if driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null); then
    ((${driver%%.*} >= 580)) || wheel=nvidia-cuda-nvrtc-cu12==12.9.86
  elif [[ -z ${CI:-} ]]; then
    return 0
  fi
  local staging=build/nvrtc-staging
  pip_install "$staging/wheel" "$wheel"
  mv "$staging"/wheel/nvidia/*/lib/libnvrtc{,-builtins}.so.* "$staging"
  rm -rf "$staging/wheel" build/nvrtc
  mv "$staging" build/nvrtc
}

# hipRTC compiles AMD's kernels with no GPU. A machine with an AMD GPU has ROCm's own.
provide_hiprtc() {
  [[ -z ${CI:-} || -n ${WAVEMM_HIPRTC:-} || -e build/rocm/complete ]] && return
  echo "Fetching hipRTC"
  rm -rf build/rocm
  micromamba create --quiet --yes --prefix "$PWD/build/rocm" --channel conda-forge \
    hip-runtime-amd=6.3.3 rocm-device-libs
  touch build/rocm/complete
}

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands it.
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p
}

# HIP's and rocBLAS's headers and device libraries, from Debian testing on this machine's mirror. They are only
# unpacked, and apt keeps that suite's signed lists apart from the system's.
provide_hip_headers() {
  [[ -e build/hip || -e ${ROCM_PATH:-/opt/rocm}/include/hip/hip_runtime_api.h ]] && return
  local mirror staging=$PWD/build/hip-staging
  # apt knows its mirrors only once it has their lists, which a fresh image may lack.
  [[ -n $(debian_mirror) || -z ${CI:-} ]] || apt-get update -qq
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || return
  echo "Fetching HIP's headers"
  rm -rf "$staging"
  mkdir -p "$staging/lists/partial"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror testing main" \
    >"$staging/sources.list"
  local apart=(-qq -o "Dir::Etc::SourceList=$staging/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$staging/lists" -o "Dir::Cache=$staging" -o Acquire::Languages=none
    -o "APT::Sandbox::User=$(id -un)")
  apt-get "${apart[@]}" update &&
    (cd "$staging" && apt-get "${apart[@]}" download libamdhip64-dev librocblas-dev \
      '?name(^rocm-device-libs)') &&
    printf '%s\0' "$staging"/*.deb | xargs -0 -I DEB dpkg-deb --extract DEB "$staging/root" &&
    mv "$staging/root/usr" build/hip && rm -rf "$staging"
}

# What the tests of AMD targets use. Outside CI they skip for whatever cannot be had.
provide_amd_tools() {
  need clang-22 command -v clang++-22
  need clang-tools-22 command -v clang-offload-bundler-22
  need lld-22 command -v ld.lld-22
  need llvm-22 command -v llvm-objdump-22
  if [[ -n ${CI:-} ]] || apt-cache show clang-22 >/dev/null 2>&1; then install_missing; fi
  provide_hiprtc
  provide_hip_headers || [[ -z ${CI:-} ]]
}

case ${1:-} in
  build)
    need g++ command -v "${CXX:-c++}"
    need make command -v make
    need cmake command -v cmake
    need ninja-build command -v ninja
    need libfmt-dev has_header fmt/format.h
    need nlohmann-json3-dev has_header nlohmann/json.hpp
    need libboost-context-dev has_library libboost_context.so
    need libcli11-dev has_header CLI/CLI.hpp
    need libyaml-cpp-dev has_header yaml-cpp/yaml.h
    need libgtest-dev has_header gtest/gtest.h
    need libgmock-dev has_header gmock/gmock.h
    install_missing
    if needs_gcc_12; then need g++-12 command -v g++-12; fi
    install_missing
    provide_nvrtc
    ;;
  amd) provide_amd_tools ;;
  blas)
    need libblas3 has_library libblas.so.3
    install_missing
    ;;
  opencl)
    need opencl-c-headers has_header CL/cl.h
    need ocl-icd-libopencl1 has_library libOpenCL.so.1
    need pocl-opencl-icd compgen -G '/etc/OpenCL/vendors/*.icd'
    install_missing
    ;;
  blas-testers)
    need libblas-test compgen -G '/usr/lib/*/blas/xblat3d'
    need liblapack-test compgen -G '/usr/lib/*/lapack/xlintstd'
    need scalapack-mpi-test compgen -G '/usr/lib/*/scalapack/openmpi-tests/PBLAS/dpb3tst'
    need libscalapack-openmpi-dev has_library libscalapack-openmpi.so
    need libopenmpi-dev command -v mpicc
    need openmpi-bin command -v mpirun
    install_missing
    ;;
  arm)
    need g++-aarch64-linux-gnu command -v aarch64-linux-gnu-g++
    need qemu-user command -v qemu-aarch64
    need googletest test -e /usr/src/googletest
    install_missing
    ;;
  clang | fuzz)
    need clang-22 command -v clang++-22
    [[ $1 == clang ]] || need libclang-rt-22-dev compgen -G '/usr/lib/llvm-22/lib/clang/22/lib/*/libclang_rt.fuzzer*'
    install_missing
    ;;
  hip-programs)
    # They link HIP's runtime, which comes with hipRTC.
    [[ -e ${ROCM_PATH:-/opt/rocm}/lib/libamdhip64.so ]] || CI=1 provide_hiprtc
    ;;
  lint)
    for tool in git clang-22 clang-format-22 clang-tidy-22 shellcheck; do
      need "$tool" command -v "$tool"
    done
    need libstdc++-12-dev-arm64-cross compgen -G '/usr/lib/gcc*/aarch64-linux-gnu/*/libstdc++.a'
    install_missing
    ;;
  docs)
    need doxygen command -v doxygen
    install_missing
    ;;
  python-lint)
    [[ -e build/python-lint/bin/mypy ]] || pip_install build/python-lint ruff==0.17.8 mypy==2.5.0
    ;;
  report) has_modules matplotlib || pip_install build/python --no-compile 'matplotlib>=3.7' ;;
  python)
    need python3-dev python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")'
    install_missing
    [[ -e build/python/nanobind ]] || pip_install build/python --no-compile 'nanobind>=2.4'
    ;;
  tune) has_modules optuna tqdm || pip_install build/python --no-compile 'optuna>=4' tqdm ;;
  python-tests) has_modules pytest numpy || pip_install build/python --no-compile pytest numpy ;;
  frameworks)
    # PyPI's PyTorch would bring several GiB of CUDA.
    [[ -e build/frameworks/bin/pytest ]] ||
      micromamba create --quiet --yes --prefix "$PWD/build/frameworks" --channel conda-forge \
        "python=$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')" 'pytorch-cpu>=2.9' pytest pip
    [[ -n $(compgen -G 'build/frameworks/lib/python*/site-packages/jax') ]] ||
      build/frameworks/bin/pip install --quiet jax
    ;;
  packages)
    need dpkg-dev command -v dpkg-shlibdeps
    need file command -v file
    need pkgconf command -v pkg-config
    need python3-venv python3 -c 'import ensurepip'
    install_missing
    ;;
  peers)
    need libclblast-dev has_header clblast_c.h
    install_missing
    [[ -e build/onednn/lib/libdnnl.so.3 ]] ||
      micromamba create --quiet --yes --prefix "$PWD/build/onednn" --channel conda-forge onednn=3.13
    ;;
  needs-gcc-12) needs_gcc_12 ;;
  *)
    echo "usage: $0 build|amd|blas|opencl|blas-testers|arm|clang|fuzz|hip-programs|lint|docs|python-lint|report|python|tune|python-tests|frameworks|packages|peers|needs-gcc-12" >&2
    exit 2
    ;;
esac
