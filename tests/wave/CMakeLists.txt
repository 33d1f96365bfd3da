# The fragment API.

# One program for each GPU, build/tests/wave-ARCH: cases.cpp built for it, and the same checks.
add_library(wave_checks OBJECT behaviour_test.cpp)
target_link_libraries(wave_checks PUBLIC GTest::gtest_main PRIVATE wavemm_warnings)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(quick gfx1100 gfx1201 gfx942)
wavemm_add_gpu_program(wave SOURCES cases.cpp LIBRARIES wave_checks
  SIMULATE ${quick} gfx908 gfx90a gfx950 gfx1100:wave64 gfx1201:wave64 gfx1030 gfx906
    sm_80 sm_89 sm_90)

add_executable(wave-fma cases.cpp)
wavemm_simulate(wave-fma gfx942)
target_compile_definitions(wave-fma PRIVATE WAVEMM_WAVE_FMA)
target_include_directories(wave-fma PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(wave-fma PRIVATE wave_checks wavemm_warnings)
set_target_properties(wave-fma PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

list(TRANSFORM quick PREPEND wave-)
foreach(program IN LISTS simulated_programs device_programs ITEMS wave-fma)
  if(program IN_LIST quick)
    add_test(NAME Fragments.Behave/${program} COMMAND ${program} --gtest_brief=1)
  else()
    # The slow test builds it.
    set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
    add_custom_target(run-${program} COMMAND ${program} --gtest_brief=1)
    add_test(NAME SlowFragments.Behave/${program}
      COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target run-${program})
    set_tests_properties(SlowFragments.Behave/${program} PROPERTIES
      SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests" RESOURCE_LOCK build)
  endif()
endforeach()

find_package(nlohmann_json REQUIRED)
add_library(wave_issued OBJECT issued.cpp)
wavemm_simulate(wave_issued gfx1030)
target_link_libraries(wave_issued PRIVATE wavemm_warnings)

wavemm_add_tests(wave SOURCES compile_test.cpp lane_maps_test.cpp
  LIBRARIES wave_issued wavemm_internal nlohmann_json::nlohmann_json)
target_compile_definitions(wave-tests PRIVATE
  WAVEMM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  WAVEMM_AMD_LAYOUTS="${PROJECT_SOURCE_DIR}/../shared/amd-layouts"
  WAVEMM_HIP_INCLUDE_DIR="${WAVEMM_HIP_INCLUDE_DIR}"
  WAVEMM_NVCC="$<$<BOOL:${CUDAToolkit_NVCC_EXECUTABLE}>:${CUDAToolkit_NVCC_EXECUTABLE}>")
