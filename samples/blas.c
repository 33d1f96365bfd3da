/* Standard CBLAS. Linking -lwavemm_blas before any other BLAS is all that wavemm needs. */
#include <stdio.h>

/* As in <cblas.h>, which serves as well if you have it. */
enum { CblasRowMajor = 101, CblasNoTrans = 111 };
void cblas_dgemm(int layout, int op_a, int op_b, int m, int n, int k, double alpha, const double* a,
                 int lda, const double* b, int ldb, double beta, double* c, int ldc);

int main(void) {
  const double a[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const double b[3][2] = {{7, 8}, {9, 10}, {11, 12}};
  double c[2][2];
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 3, 1, *a, 3, *b, 2, 0, *c, 2);
  printf("%g %g\n%g %g\n", c[0][0], c[0][1], c[1][0], c[1][1]);
  return c[0][0] != 58 || c[0][1] != 64 || c[1][0] != 139 || c[1][1] != 154;
}
