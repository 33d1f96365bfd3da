cmake_minimum_required(VERSION 3.22)
project(wavemm VERSION 0.2.0 DESCRIPTION "Matrix multiplication with no slow shapes" LANGUAGES C CXX)

option(WAVEMM_BUILD_BENCH "Build wavemm-bench" ${PROJECT_IS_TOP_LEVEL})
option(WAVEMM_BUILD_TESTS "Build the tests and samples" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

find_package(fmt 8 REQUIRED)
find_package(Threads REQUIRED)

add_library(wavemm_warnings INTERFACE)
target_compile_options(wavemm_warnings INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers)

add_subdirectory(src)
if(WAVEMM_BUILD_BENCH OR WAVEMM_BUILD_TESTS)
  add_subdirectory(harness)
endif()
if(WAVEMM_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(WAVEMM_BUILD_TESTS)
  enable_testing()
  # Of ROCm 6 or later. scripts/setup.sh unpacks them in build/hip.
  find_path(WAVEMM_HIP_INCLUDE_DIR hip/hip_deprecated.h
    HINTS ${PROJECT_SOURCE_DIR}/build/hip ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include)
  include(cmake/gpu_program.cmake)
  add_subdirectory(samples)
  add_subdirectory(tests)
endif()
