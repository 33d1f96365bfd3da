wavemm_add_tests(blas
  SOURCES blas_test.cpp
  LIBRARIES test_child wavemm_blas wavemm wavemm_harness)

# Each runs other projects' programs with the library preloaded.
foreach(test Exports SlowNetlib SlowLapack SlowScalapack)
  add_test(NAME ${test}.Preloaded COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/preload_test.py ${test})
  set_tests_properties(${test}.Preloaded PROPERTIES ENVIRONMENT
    "WAVEMM_BLAS=$<TARGET_FILE:wavemm_blas>;WAVEMM_MULTIARCH=${CMAKE_LIBRARY_ARCHITECTURE}")
endforeach()
