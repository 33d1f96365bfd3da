if(WAVEMM_GOOGLETEST_SOURCE)
  add_subdirectory(${WAVEMM_GOOGLETEST_SOURCE} googletest EXCLUDE_FROM_ALL)
else()
  find_package(GTest REQUIRED)
endif()
include(GoogleTest)

# Tests spend longer compiling than running their own code.
string(REPLACE "-O3" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Gives CTest the tests of NAME-tests, with a kernel cache that is not the user's.
# Takes the arguments of gtest_discover_tests.
function(wavemm_discover_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PROPERTIES")
  gtest_discover_tests(${name}-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    ${arg_UNPARSED_ARGUMENTS}
    PROPERTIES ${arg_PROPERTIES}
      ENVIRONMENT_MODIFICATION WAVEMM_CACHE_DIR=set:${PROJECT_BINARY_DIR}/kernel-cache)
endfunction()

# One GoogleTest program, build/tests/NAME-tests. With NO_DISCOVERY, the caller gives it to CTest.
function(wavemm_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_DISCOVERY" "" "SOURCES;LIBRARIES")
  add_executable(${name}-tests ${arg_SOURCES})
  target_link_libraries(${name}-tests PRIVATE
    ${arg_LIBRARIES} GTest::gmock GTest::gtest_main wavemm_warnings)
  set_target_properties(${name}-tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(NOT arg_NO_DISCOVERY)
    wavemm_discover_tests(${name})
  endif()
endfunction()

add_library(test_child STATIC conformance/child.cpp)
target_link_libraries(test_child PUBLIC GTest::gtest wavemm_private)

set(folders conformance)
if(NOT CMAKE_CROSSCOMPILING)
  list(APPEND folders api bench blas core cpu docs gpu harness opencl python samples sim staging wave)
endif()
if(WAVEMM_BUILD_FUZZERS)
  set(folders fuzz)
endif()
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
foreach(quick api bench blas core docs gpu gpu-runtime opencl wave)
  if(TARGET ${quick}-tests)
    target_compile_options(${quick}-tests PRIVATE -O0)
  endif()
endforeach()
