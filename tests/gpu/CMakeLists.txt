# The GPU back end's parts that need no GPU. tests/conformance runs it on one.
wavemm_add_tests(gpu
  SOURCES compile_test.cpp cuda_api_test.cpp disk_cache_test.cpp planner_test.cpp schedule_test.cpp
  LIBRARIES wavemm_internal)

find_package(CUDAToolkit 12 QUIET)
if(CUDAToolkit_FOUND)
  target_include_directories(gpu-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
