find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
# The static library first: its shared name differs between distributions, and a build of the bench
# is often copied to the machine that has the GPU.
find_library(WAVEMM_YAML_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_path(WAVEMM_YAML_INCLUDE_DIR yaml-cpp/yaml.h REQUIRED)

# Everything but main(), so that tests can reach the parts.
add_library(wavemm_bench STATIC
  drivers/driver.cpp drivers/wavemm.cpp
  input/case.cpp input/command_line.cpp input/settings.cpp input/yaml.cpp
  output/json.cpp output/kernel_table.cpp output/table.cpp
  timing/timing.cpp
  compilation.cpp operands.cpp runner.cpp)
target_include_directories(wavemm_bench SYSTEM PRIVATE ${WAVEMM_YAML_INCLUDE_DIR})
target_link_libraries(wavemm_bench
  PUBLIC wavemm wavemm_harness nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11 ${WAVEMM_YAML_LIBRARY})

find_path(WAVEMM_CUBLASLT_INCLUDE_DIR cublasLt.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include)
if(WAVEMM_CUBLASLT_INCLUDE_DIR)
  target_sources(wavemm_bench PRIVATE drivers/cublaslt.cpp)
  target_include_directories(wavemm_bench SYSTEM PRIVATE ${WAVEMM_CUBLASLT_INCLUDE_DIR})
  target_compile_definitions(wavemm_bench PRIVATE
    WAVEMM_CUDA_LIBRARY_DIR="${WAVEMM_CUBLASLT_INCLUDE_DIR}/../lib64")
else()
  message(STATUS "cublasLt.h not found: wavemm-bench will have no cublaslt driver")
endif()

add_executable(wavemm-bench main.cpp)
target_link_libraries(wavemm-bench PRIVATE wavemm_bench)
set_target_properties(wavemm-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
