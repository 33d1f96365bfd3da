# The GPU back end's parts that need no GPU. tests/conformance runs it on one.
wavemm_add_tests(gpu
  SOURCES fused_compile_test.cpp hopper_compile_test.cpp planner_test.cpp schedule_test.cpp target_test.cpp
    small_test.cpp tiled_compile_test.cpp
  LIBRARIES wavemm_internal)

add_subdirectory(runtime)
add_subdirectory(sim)

set(slow_driver_folder ${CMAKE_CURRENT_BINARY_DIR}/slow-driver)
add_library(slow_driver MODULE slow_driver.cpp)
set_target_properties(slow_driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${slow_driver_folder})
wavemm_add_tests(first-call SOURCES first_call_test.cpp LIBRARIES wavemm_internal)
set_target_properties(first-call-tests PROPERTIES BUILD_RPATH ${slow_driver_folder})
add_dependencies(first-call-tests slow_driver)
