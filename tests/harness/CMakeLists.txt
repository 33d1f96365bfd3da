wavemm_add_tests(harness
  SOURCES device_test.cpp random_test.cpp reference_test.cpp short_sums_test.cpp types_test.cpp whole_and_complex_test.cpp
  LIBRARIES wavemm wavemm_harness)
