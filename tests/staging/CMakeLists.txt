wavemm_add_tests(staging
  SOURCES staging_test.cpp ${PROJECT_SOURCE_DIR}/tests/cpu/trial.cpp
  LIBRARIES wavemm_internal wavemm_harness)
