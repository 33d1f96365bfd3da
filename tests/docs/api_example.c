#include <stdio.h>
#include <wavemm/wavemm.h>

/* NOLINTNEXTLINE(misc-use-internal-linkage): examples_test.cpp calls it. */
void multiply_in_c(const void* a, const void* b, void* d, int m, int n, int k, void* stream) {
#include <api-c-1.inc>
}
