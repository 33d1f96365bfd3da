wavemm_add_tests(opencl
  SOURCES api_test.cpp buffers_test.cpp planner_test.cpp ${PROJECT_SOURCE_DIR}/tests/conformance/child.cpp
  LIBRARIES wavemm_internal wavemm_harness)
