wavemm_add_tests(api SOURCES arguments_test.cpp compile_test.cpp fusion_test.cpp structs_test.cpp LIBRARIES wavemm_internal)
