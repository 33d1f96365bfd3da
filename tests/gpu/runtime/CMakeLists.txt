# Drivers, compilers and the kernel cache.
wavemm_add_tests(gpu-runtime
  SOURCES compilers_test.cpp cuda_api_test.cpp disk_cache_test.cpp hip_api_test.cpp
  LIBRARIES wavemm_internal)

find_package(CUDAToolkit 12 QUIET)
if(CUDAToolkit_FOUND)
  target_include_directories(gpu-runtime-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

if(NOT WAVEMM_HIP_INCLUDE_DIR)
  return()
endif()
# Without the C++ overloads, each name is the one function that the library exports.
add_library(hip_headers INTERFACE)
target_include_directories(hip_headers SYSTEM INTERFACE ${WAVEMM_HIP_INCLUDE_DIR})
target_compile_definitions(hip_headers INTERFACE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
target_link_libraries(gpu-runtime-tests PRIVATE hip_headers)

add_library(mock_hip MODULE mock_hip.cpp)
target_link_libraries(mock_hip PRIVATE hip_headers wavemm_private)
set_target_properties(mock_hip PROPERTIES OUTPUT_NAME amdhip64)
wavemm_add_tests(hip
  SOURCES hip_test.cpp self_check_test.cpp
  LIBRARIES test_child wavemm_internal wavemm_harness hip_headers)
target_compile_definitions(hip-tests PRIVATE WAVEMM_MOCK_HIP="$<TARGET_FILE:mock_hip>")
add_dependencies(hip-tests mock_hip)
