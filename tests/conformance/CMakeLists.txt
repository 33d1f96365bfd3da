# Suites run in the order of these files.
wavemm_add_tests(conformance NO_DISCOVERY
  SOURCES case.cpp fixture.cpp kernel_under_test.cpp operand.cpp places.cpp random_cases.cpp
    trial.cpp values.cpp
    plans_test.cpp layouts_test.cpp scaling_test.cpp numerics_test.cpp ordering_test.cpp
    sums_test.cpp tiled_test.cpp hopper_test.cpp small_test.cpp workspace_test.cpp defaults_test.cpp errors_test.cpp sizes_test.cpp sweep_test.cpp
    types_test.cpp type_values_test.cpp math_test.cpp pointer_arrays_test.cpp
    fusion_test.cpp packed_test.cpp trial_test.cpp processes_test.cpp cache_test.cpp
  LIBRARIES test_child wavemm wavemm_harness)
# These only describe cases. The loops over elements are in the others.
get_target_property(suites conformance-tests SOURCES)
list(FILTER suites INCLUDE REGEX _test)
set_source_files_properties(${suites} PROPERTIES COMPILE_OPTIONS -O0)

# The CPU's quick tests run under each instruction set, and skip under those that it lacks.
set(paths amx avx512-bf16 avx512 avx2)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(paths neon-bf16 neon-dot neon)
endif()
foreach(isa ${paths} portable)
  wavemm_discover_tests(conformance NO_PRETTY_VALUES TEST_FILTER "*/cpu-Slow*" TEST_SUFFIX -${isa}
    PROPERTIES ENVIRONMENT WAVEMM_CPU_ISA=${isa})
endforeach()
wavemm_discover_tests(conformance NO_PRETTY_VALUES TEST_FILTER "Slow*/cpu")
wavemm_discover_tests(conformance NO_PRETTY_VALUES TEST_FILTER "-*/cpu")
wavemm_discover_tests(conformance NO_PRETTY_VALUES TEST_SUFFIX -thin
  TEST_FILTER "SlowSim/Layouts.*/sim_sm_80:SlowSim/Scaling.*/sim_sm_80:SlowSim/Numerics.*/sim_sm_80"
  PROPERTIES ENVIRONMENT WAVEMM_TEST_KERNEL=thin)

if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME SlowPlantedFaults.AreCaught
    COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/planted_faults_test.py $<TARGET_FILE:conformance-tests>)
endif()
