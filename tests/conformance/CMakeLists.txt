# Suites run in the order of these files.
wavemm_add_tests(conformance NO_DISCOVERY
  SOURCES case.cpp fixture.cpp operand.cpp trial.cpp
    plans_test.cpp layouts_test.cpp scaling_test.cpp
  LIBRARIES wavemm wavemm_harness)

wavemm_discover_tests(conformance NO_PRETTY_VALUES TEST_FILTER "-*/cpu")
foreach(isa avx512 avx2 portable)
  wavemm_discover_tests(conformance NO_PRETTY_VALUES TEST_FILTER "*/cpu" TEST_SUFFIX -${isa}
    PROPERTIES ENVIRONMENT WAVEMM_CPU_ISA=${isa})
endforeach()
