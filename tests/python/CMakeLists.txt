if(NOT TARGET wavemm_python OR NOT WAVEMM_BUILD_BENCH)
  return()
endif()

add_test(NAME Report COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/report_test.py
  ${PROJECT_BINARY_DIR}/wavemm-report)
foreach(part commands matmul tune frameworks torch)
  add_test(NAME Python.${part}
    COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${part}_test.py)
  # pytest gives 5 where a framework is absent.
  set_tests_properties(Python.${part} PROPERTIES SKIP_RETURN_CODE 5 ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/package:${PROJECT_SOURCE_DIR}/build/python;WAVEMM_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache;WAVEMM_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
