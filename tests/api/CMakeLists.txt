wavemm_add_tests(api SOURCES compile_test.cpp structs_test.cpp LIBRARIES wavemm_internal)
