wavemm_add_tests(opencl
  SOURCES api_test.cpp buffers_test.cpp planner_test.cpp
  LIBRARIES test_child wavemm_internal wavemm_harness)
