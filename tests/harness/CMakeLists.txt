wavemm_add_tests(harness
  SOURCES device_test.cpp random_test.cpp reference_test.cpp types_test.cpp
  LIBRARIES wavemm wavemm_harness)
