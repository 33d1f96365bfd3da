// Lets clang-tidy read the fragment API as AMD's compiler does. kernels/lint.cu is NVIDIA's view.
#include "ported.cuh"

KERNEL void lint(Problem problem) {
  gemm<wmma::f16, wmma::f16, wmma::f16>(problem);
  gemm<wmma::bf16, wmma::bf16, float, 32>(problem);
  gemm<wmma::i8>(problem);
  gemm<double>(problem);
}
