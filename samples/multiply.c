/* Multiplies two small matrices through the C interface, and checks the result. */
#include <stdio.h>
#include <wavemm/wavemm.h>

int main(void) {
  const float a[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const float b[3][2] = {{7, 8}, {9, 10}, {11, 12}};
  float d[2][2] = {{0}};

  const wavemm_problem problem = wavemm_product(wavemm_row_major(a, WAVEMM_F32, 2, 3, 3),
                                                wavemm_row_major(b, WAVEMM_F32, 3, 2, 2),
                                                wavemm_row_major(d, WAVEMM_F32, 2, 2, 2));
  if (wavemm_matmul(&problem, NULL) != WAVEMM_SUCCESS) {
    puts(wavemm_last_error());
    return 1;
  }

  printf("%g %g\n%g %g\n", d[0][0], d[0][1], d[1][0], d[1][1]);
  return d[0][0] == 58 && d[0][1] == 64 && d[1][0] == 139 && d[1][1] == 154 ? 0 : 1;
}
