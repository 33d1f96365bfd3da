# The code that judges the samples of the fragment API. samples/fragments runs the samples.
wavemm_add_tests(sample-host SOURCES host_test.cpp LIBRARIES sample_host wavemm_private)
