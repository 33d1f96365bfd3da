# The sim back end's own ways, and what the simulator finds in the library's kernels.
wavemm_add_tests(sim-backend
  SOURCES backend_test.cpp
  LIBRARIES test_child wavemm wavemm_harness)
target_compile_definitions(sim-backend-tests PRIVATE WAVEMM_LIBRARY="$<TARGET_SONAME_FILE:wavemm>")

wavemm_add_tests(sim-kernels SOURCES kernels_test.cpp LIBRARIES wavemm_internal wavemm::sim)
# It calls nothing in the simulator by name, and uses the copy that it was started with.
target_link_options(sim-kernels-tests PRIVATE LINKER:--no-as-needed)
