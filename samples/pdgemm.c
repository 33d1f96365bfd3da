/* C = A * B across MPI ranks. ScaLAPACK moves the blocks, and each rank's dgemm_ is wavemm's.
 * docs/blas.md has the commands. */
#include <stdio.h>
#include <stdlib.h>

/* ScaLAPACK has no header. */
void Cblacs_pinfo(int* rank, int* ranks);
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cigsum2d(int context, const char* scope, const char* topology, int m, int n, int* values,
              int ld, int to_row, int to_col);
void Cblacs_exit(int keeps_mpi);
int numroc_(const int* n, const int* block, const int* place, const int* first, const int* places);
void descinit_(int* description, const int* m, const int* n, const int* block_m, const int* block_n,
               const int* first_row, const int* first_col, const int* context, const int* ld,
               int* info);
void pdgemm_(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,
             const double* alpha, const double* a, const int* a_row, const int* a_col,
             const int* of_a, const double* b, const int* b_row, const int* b_col, const int* of_b,
             const double* beta, double* c, const int* c_row, const int* c_col, const int* of_c);

static const int side = 1500, block = 256;

/* The row or column of the whole matrix that a rank has at `local`. */
static int global(int local, int place, int places) {
  return (local / block * places + place) * block + local % block;
}

int main(void) {
  const int zero = 0, one = 1;
  int rank, ranks, context, rows = 1, cols, row, col, info, description[9];
  Cblacs_pinfo(&rank, &ranks);
  for (int factor = 2; factor * factor <= ranks; ++factor) {
    if (ranks % factor == 0) rows = factor;
  }
  Cblacs_get(0, 0, &context);
  Cblacs_gridinit(&context, "Row", rows, ranks / rows);
  Cblacs_gridinfo(context, &rows, &cols, &row, &col);

  const int m = numroc_(&side, &block, &row, &zero, &rows);
  const int n = numroc_(&side, &block, &col, &zero, &cols);
  const int ld = m > 0 ? m : 1;
  descinit_(description, &side, &side, &block, &block, &zero, &zero, &context, &ld, &info);
  double* a = calloc(3 * (size_t)m * n + 1, sizeof(double));
  if (a == NULL || info != 0) abort();
  double *b = a + (size_t)m * n, *c = b + (size_t)m * n;

  /* With A(i, p) = i + p and B(p, j) = p - j, each sum is exact and has a closed form. */
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) {
      a[i + j * ld] = global(i, row, rows) + global(j, col, cols);
      b[i + j * ld] = global(i, row, rows) - global(j, col, cols);
    }
  }
  const double alpha = 1, beta = 0;
  pdgemm_("N", "N", &side, &side, &side, &alpha, a, &one, &one, description, b, &one, &one,
          description, &beta, c, &one, &one, description);

  const double sum = side * (side - 1.0) / 2, squares = sum * (2.0 * side - 1) / 3;
  int wrong = 0;
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) {
      const double x = global(i, row, rows), y = global(j, col, cols);
      wrong += c[i + j * ld] != squares + (x - y) * sum - x * y * side;
    }
  }
  Cigsum2d(context, "All", " ", 1, 1, &wrong, 1, -1, -1);
  if (rank == 0) {
    printf("%d x %d ranks: %s\n", rows, cols, wrong == 0 ? "every element is right" : "WRONG");
  }
  free(a);
  Cblacs_exit(0);
  return wrong != 0;
}
