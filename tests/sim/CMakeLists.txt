find_package(nlohmann_json REQUIRED)

# These open each GPU's kernels at run time, and are not themselves built for the simulator.
wavemm_add_tests(sim
  SOURCES banks_test.cpp faults_test.cpp instructions_test.cpp layouts_test.cpp
  LIBRARIES wavemm::sim wavemm_private nlohmann_json::nlohmann_json)
target_compile_definitions(sim-tests PRIVATE
  WAVEMM_SIM_MODULES="${CMAKE_CURRENT_BINARY_DIR}"
  WAVEMM_AMD_LAYOUTS="${PROJECT_SOURCE_DIR}/../shared/amd-layouts")

foreach(arch gfx908 gfx90a gfx942 gfx950 gfx1100 gfx1100:wave64 gfx1201 gfx1201:wave64 sm_80 sm_90)
  string(REPLACE : _ name ${arch})
  add_library(sim-kernels-${name} MODULE
    kernels/banks.cpp kernels/builtins.cpp kernels/faults.cpp kernels/ptx.cpp)
  wavemm_simulate(sim-kernels-${name} ${arch})
  target_link_libraries(sim-kernels-${name} PRIVATE wavemm_warnings)
  set_target_properties(sim-kernels-${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
  # Two of them show clang-tidy nearly all the code.
  if(NOT arch MATCHES "^(gfx1100|sm_80)$")
    set_target_properties(sim-kernels-${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
  add_dependencies(sim-tests sim-kernels-${name})

  if(arch MATCHES gfx)
    add_test(NAME SimBuiltins.AreReal/${name} COMMAND ${CMAKE_COMMAND} -DARCH=${arch}
      -DSOURCE=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_builtins.cmake)
    set_tests_properties(SimBuiltins.AreReal/${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped:)
  endif()
endforeach()

wavemm_add_tests(sim-launch SOURCES launch_test.cpp)
wavemm_simulate(sim-launch-tests gfx1100)

add_test(NAME SimLaunch.NeedsItsFlags COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only
  -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/kernels/banks.cpp)
set_tests_properties(SimLaunch.NeedsItsFlags PROPERTIES
  PASS_REGULAR_EXPRESSION "error.*The simulator's checks need")
