find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
# The static library first: its shared name differs between distributions, and a build of the bench
# is often copied to the machine that has the GPU.
find_library(WAVEMM_YAML_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_path(WAVEMM_YAML_INCLUDE_DIR yaml-cpp/yaml.h REQUIRED)

set(untimed
  input/case.cpp input/command_line.cpp input/initialization.cpp input/names.cpp
  input/random_cases.cpp input/replay.cpp input/settings.cpp input/steps.cpp input/workload.cpp input/yaml.cpp
  output/console.cpp output/csv.cpp output/json.cpp output/kernel_table.cpp output/summary.cpp
  output/table.cpp
  compilation.cpp runner.cpp)
set_source_files_properties(${untimed} main.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
# Everything but main() and the optional drivers, so that tests can reach the parts.
add_library(wavemm_bench STATIC ${untimed}
  drivers/blas.cpp drivers/driver.cpp drivers/wavemm.cpp timing/timing.cpp contestant.cpp operands.cpp)
target_include_directories(wavemm_bench SYSTEM PRIVATE ${WAVEMM_YAML_INCLUDE_DIR})
target_link_libraries(wavemm_bench
  PUBLIC wavemm wavemm_harness nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11 ${WAVEMM_YAML_LIBRARY})

add_executable(wavemm-bench main.cpp)
target_link_libraries(wavemm-bench PRIVATE wavemm_bench)
set_target_properties(wavemm-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
foreach(dialect rocblas hipblaslt)
  add_custom_command(TARGET wavemm-bench POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
    wavemm-bench ${PROJECT_BINARY_DIR}/wavemm-${dialect}-bench)
endforeach()

# Builds a peer's driver if its header is found, as WAVEMM_<NAME>_INCLUDE_DIR. The library itself is
# opened at run time.
function(wavemm_optional_driver name header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;PREFIXES;DEFINITIONS")
  string(TOUPPER WAVEMM_${name}_INCLUDE_DIR folder)
  find_path(${folder} ${header} HINTS ${arg_PREFIXES} PATH_SUFFIXES include)
  if(NOT ${folder})
    message(STATUS "${header} not found: wavemm-bench will have no ${name} driver")
    return()
  endif()
  add_library(wavemm_${name} OBJECT ${arg_SOURCES})
  target_include_directories(wavemm_${name} SYSTEM PRIVATE ${${folder}})
  target_compile_definitions(wavemm_${name} PRIVATE WAVEMM_PREFIX="${${folder}}/.." ${arg_DEFINITIONS})
  target_link_libraries(wavemm_${name} PRIVATE wavemm_harness)
  target_link_libraries(wavemm-bench PRIVATE wavemm_${name})
endfunction()

wavemm_optional_driver(cublaslt cublasLt.h SOURCES drivers/cublas.cpp
  PREFIXES $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda)
# scripts/setup.sh puts headers in build/hip and oneDNN in build/onednn.
set(rocm ${PROJECT_SOURCE_DIR}/build/hip $ENV{ROCM_PATH} /opt/rocm)
wavemm_optional_driver(rocblas rocblas/rocblas.h SOURCES drivers/rocblas.cpp
  PREFIXES ${rocm} DEFINITIONS __HIP_PLATFORM_AMD__)
wavemm_optional_driver(hipblaslt hipblaslt/hipblaslt.h SOURCES drivers/hipblaslt.cpp
  PREFIXES ${rocm} DEFINITIONS __HIP_PLATFORM_AMD__)
wavemm_optional_driver(clblast clblast_c.h SOURCES drivers/clblast.cpp DEFINITIONS CL_TARGET_OPENCL_VERSION=120)
# oneDNN has had this header since 3.6.
wavemm_optional_driver(onednn oneapi/dnnl/dnnl_version_hash.h SOURCES drivers/onednn.cpp
  PREFIXES ${PROJECT_SOURCE_DIR}/build/onednn $ENV{DNNLROOT})
