if(NOT WAVEMM_BUILD_BENCH)
  return()
endif()

wavemm_add_tests(bench
  SOURCES arch_test.cpp dialect_test.cpp input_test.cpp program_test.cpp runner_test.cpp
  LIBRARIES wavemm_bench wavemm_internal)
target_compile_definitions(bench-tests PRIVATE
  WAVEMM_BENCH="$<TARGET_FILE:wavemm-bench>" WAVEMM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(bench-tests wavemm-bench)
