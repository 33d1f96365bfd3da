# Short names for the CMake presets. Each target first installs whatever it lacks.
JOBS ?= $(shell nproc)

# These are expanded late, when scripts/setup.sh has run.
COMPILER = $(if $(shell scripts/setup.sh needs-gcc-12 && echo yes),CXX=g++-12)
FETCHED_NVRTC = $(foreach file,$(shell ls build/nvrtc/libnvrtc.so.* 2>/dev/null),\
                  WAVEMM_NVRTC="$$PWD/$(file)")
FETCHED_HIPRTC = $(if $(shell ls build/rocm/complete 2>/dev/null),\
                   WAVEMM_HIPRTC="$$PWD/build/rocm/lib/libhiprtc.so")

configure = $(COMPILER) cmake --preset $(1) --log-level=WARNING
build = $(call configure,$(1)) && cmake --build --preset $(1) -j $(JOBS) $(2)
ctest = $(FETCHED_NVRTC) $(FETCHED_HIPRTC) ctest --preset $(1) -j $(or $(2),$(JOBS))

VARIANTS = test-asan test-tsan test-clang test-hip-programs test-arm test-fuzz
.PHONY: all run test test-full test-slow test-peers test-frameworks test-packages test-card report python tune package docs $(VARIANTS) test-no-toolkit lint setup test-setup clean
.NOTPARALLEL:

all: setup
	$(call build,release,--target wavemm wavemm_blas wavemm-bench)

run: all
	build/wavemm-bench --yaml bench/demo.yaml --verify --table

test: test-setup
	$(call build,release)
	$(call ctest,release)

test-full: test test-slow test-peers test-frameworks test-packages test-no-toolkit $(VARIANTS)

# These run one at a time, for each may need most of the memory. Huge pages spare them minutes of faults.
LARGE = 'Slow(Sizes|Offsets|Scratch|GpuProcesses|Cpu|Scalapack)[.]|Slow.*/(cuda|hip)$$'
test-slow: test-setup
	scripts/setup.sh blas-testers
	$(call build,release)
	GLIBC_TUNABLES=glibc.malloc.hugetlb=1 $(call ctest,slow,1) --tests-regex $(LARGE)
	$(call ctest,slow) --exclude-regex $(LARGE)

# Adds the bench's drivers whose libraries are a large download. conda-forge's oneDNN needs its libstdc++.
test-peers: test-setup
	scripts/setup.sh peers
	$(call build,release,--target bench-tests)
	WAVEMM_REQUIRE_PEERS=1 LD_PRELOAD="$$PWD/build/onednn/lib/libstdc++.so.6" \
	  $(call ctest,slow,1) --tests-regex SlowPeer

report: all
	scripts/setup.sh report

python: setup
	scripts/setup.sh python
	$(call build,release,--target wavemm_python)

tune: all
	scripts/setup.sh tune

package: all
	scripts/setup.sh packages
	cpack --config build/CPackConfig.cmake

docs: setup
	for part in docs report; do scripts/setup.sh $$part || exit; done
	mkdir -p build
	doxygen docs/Doxyfile
	PYTHONPATH=build/python python3 scripts/chart.py

# PyTorch and JAX on the CPU. Where python3 has its own and a GPU, `make test` runs these there.
test-frameworks: python
	scripts/setup.sh frameworks
	PYTHONPATH=build/package WAVEMM_REQUIRE_FRAMEWORKS=1 build/frameworks/bin/pytest -q -p no:cacheprovider \
	  tests/python/frameworks_test.py tests/python/torch_test.py

test-packages: package
	scripts/test-packages.sh

$(VARIANTS): test-%: test-setup
	$(if $(filter clang hip-programs arm fuzz,$*),scripts/setup.sh $*)
	$(call build,$*)
	$(call ctest,$*)

test-card: setup
	$(call build,release,--target wavemm-bench conformance-tests)
	scripts/test-card.sh

test-no-toolkit: setup
	$(call build,no-toolkit)
	scripts/check-library.sh build/no-toolkit/libwavemm.so
	build/no-toolkit/wavemm-bench --info

# clang-tidy reads the release build's compile commands and generated files.
lint: test-setup all
	scripts/setup.sh lint
	JOBS=$(JOBS) scripts/lint.sh

setup:
	@scripts/setup.sh build

test-setup: setup
	@scripts/setup.sh amd
	@scripts/setup.sh blas
	@scripts/setup.sh opencl
	@for part in report python tune python-tests; do scripts/setup.sh $$part || exit; done

clean:
	rm -rf build
