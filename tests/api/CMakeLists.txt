wavemm_add_tests(api SOURCES arguments_test.cpp compile_test.cpp fusion_test.cpp structs_test.cpp 
  LIBRARIES wavemm_internal wavemm::sim)
# It uses the simulator that it was started with.
target_link_options(api-tests PRIVATE LINKER:--no-as-needed)
