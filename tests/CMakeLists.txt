find_package(GTest REQUIRED)
include(GoogleTest)

# One GoogleTest program, build/tests/NAME-tests.
function(wavemm_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}-tests ${arg_SOURCES})
  target_link_libraries(${name}-tests PRIVATE
    ${arg_LIBRARIES} GTest::gmock GTest::gtest_main wavemm_warnings)
  set_target_properties(${name}-tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name}-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

foreach(folder bench conformance core cpu gpu harness)
  add_subdirectory(${folder})
endforeach()
