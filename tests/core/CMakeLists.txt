wavemm_add_tests(core
  SOURCES overlap_test.cpp plan_cache_test.cpp plan_test.cpp shared_library_test.cpp tuning_test.cpp
  LIBRARIES wavemm_internal)
target_compile_definitions(core-tests PRIVATE WAVEMM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
