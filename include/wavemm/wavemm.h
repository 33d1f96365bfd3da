/** @file
 * The C interface of wavemm: D = activation(alpha * A * B + beta * C + bias).
 *
 * Every function may be called from any thread, and none aborts or exits. Structs that begin with
 * `size` grow at their end from release to release; `size` says which fields the caller knows.
 */
#ifndef WAVEMM_WAVEMM_H
#define WAVEMM_WAVEMM_H

// NOLINTBEGIN(modernize-*,performance-enum-size): this header is C.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define WAVEMM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/** How a call ended. After a failure, wavemm_last_error() names the cause. */
typedef int32_t wavemm_status;
enum {
  WAVEMM_SUCCESS = 0,
  WAVEMM_INVALID_ARGUMENT = 1, /**< The call is wrong on any device. D is untouched. */
  WAVEMM_UNSUPPORTED = 2,      /**< The call is valid, but this device cannot run it. */
  WAVEMM_UNAVAILABLE = 3,      /**< A device, driver or compiler is missing. */
  WAVEMM_OUT_OF_MEMORY = 4,
  WAVEMM_DEVICE_ERROR = 5, /**< The driver or the kernel compiler reported a failure. */
  WAVEMM_INTERNAL_ERROR = 6
};

/** The type of a matrix's elements. */
typedef int32_t wavemm_type;
enum {
  WAVEMM_F32 = 1,
  WAVEMM_F64 = 2,
  WAVEMM_F16 = 3,
  WAVEMM_BF16 = 4,
  WAVEMM_E4M3 = 5, /**< OCP's 8-bit floats. As results they saturate, infinities too. */
  WAVEMM_E5M2 = 6,
  WAVEMM_I8 = 7, /**< As results, these round to nearest even and saturate. NaN gives 0. */
  WAVEMM_U8 = 8,
  WAVEMM_I4 = 9, /**< Signed, two in a byte, the one at an even offset in the low half. */
  WAVEMM_I32 = 10,
  WAVEMM_C32 = 11, /**< Complex: two f32, the real part first. Aligned as an f32 is. */
  WAVEMM_C64 = 12  /**< The same of f64. */
};

/** How products are formed. A choice that does not concern the types of A and B is the default. */
typedef int32_t wavemm_math;
enum {
  /** As accurate as IEEE arithmetic in the sums' type. Where it is faster, a GPU on which that was
   * measured multiplies f32 and c32 as three bf16 parts each. */
  WAVEMM_MATH_DEFAULT = 0,
  WAVEMM_MATH_PLAIN = 1,    /**< f32 and c32 take only f32 multiply-adds. */
  WAVEMM_MATH_SPLIT = 2,    /**< Permits the three bf16 parts on any GPU. */
  WAVEMM_MATH_TF32 = 3,     /**< Permits cutting f32 and c32 inputs to 10 bits of mantissa. */
  WAVEMM_MATH_FAST_SUMS = 4 /**< Permits sums of fp8 products that keep only about 13 bits. */
};

/** Where a product runs. */
typedef int32_t wavemm_backend;
enum {
  WAVEMM_BACKEND_AUTO = 0, /**< Where D lives: the GPU that owns it, else the CPU. */
  WAVEMM_BACKEND_CPU = 1,
  WAVEMM_BACKEND_CUDA = 2,
  WAVEMM_BACKEND_HIP = 3,
  WAVEMM_BACKEND_OPENCL = 4,
  WAVEMM_BACKEND_SIM = 5
};

/** Flags of a matrix. */
enum {
  WAVEMM_CONJUGATE = 1, /**< For A and B: take the complex conjugate. Real types ignore it. */
  /** `data` holds the address of each matrix, in memory that the device reads, and `batch_stride`
   * is 0. wavemm cannot check those addresses. */
  WAVEMM_POINTER_ARRAY = 2,
  WAVEMM_OPENCL_BUFFER = 4, /**< `data` points to a wavemm_opencl_buffer. */
  /** An input's rows or columns may overlap, as a sliding window's do. Else that counts as a slip.
   */
  WAVEMM_ANY_STRIDES = 8
};

/** Where a matrix lies in OpenCL's memory. Only needed until the call returns. */
typedef struct wavemm_opencl_buffer {
  void* buffer;  /**< A cl_mem. */
  size_t offset; /**< Of element (0, 0), in bytes. */
} wavemm_opencl_buffer;

/** A batch of matrices. Element (i, j) of matrix b is
 * `data[i * row_stride + j * col_stride + b * batch_stride]`. Strides count elements, and may be
 * negative, or zero on an input. */
typedef struct wavemm_matrix {
  const void* data;
  wavemm_type type;
  uint32_t flags; /**< Any of the flags above. */
  int64_t rows, cols;
  int64_t batches; /**< An input with 1 serves every matrix of D. */
  int64_t row_stride, col_stride, batch_stride;
} wavemm_matrix;

/** A function of each element. */
typedef int32_t wavemm_activation;
enum {
  WAVEMM_NO_ACTIVATION = 0,
  WAVEMM_RELU = 1,
  WAVEMM_GELU = 2,      /**< By the error function. */
  WAVEMM_GELU_TANH = 3, /**< The approximation by tanh. */
  WAVEMM_SILU = 4,
  WAVEMM_CLAMP = 5
};

/** The way from Z = alpha * A * B + beta * C + bias to D = scale * activation(Z). All is optional,
 * and a matrix is absent if its type is 0. The arithmetic is in f32, and D is rounded once. f64
 * takes only a bias, ReLU and clamp; complex types and an i32 D take nothing. */
typedef struct wavemm_epilogue {
  wavemm_matrix bias; /**< One row or one column of Z, of f32, f16 or bf16; with f64, of that. */
  wavemm_activation activation;
  /** If 1, B and Z have twice D's columns, and D = scale * activation(left half) * right half.
   * beta must be 0. */
  int32_t gated;
  double clamp_min, clamp_max;
  wavemm_matrix before; /**< A second output, of f32, f16 or bf16, that gets Z. */
  const float* scale;   /**< One number, in memory that the device reads. */
  /** One number there, which is raised to D's largest magnitude before `scale`. Start it at 0. */
  float* amax;
} wavemm_epilogue;

/** A factor for each block of A or B: (i, j) of `values` is for the elements from
 * (i * block_rows, j * block_cols) on. A block size of 0 is the operand's size over that of
 * `values`, which must divide it. So 1 x 1 values scale the whole, and m x 1 each row of A. */
typedef struct wavemm_scales {
  wavemm_matrix values; /**< f32; for integer weights, of A's type. Absent if the type is 0. */
  int64_t block_rows, block_cols;
} wavemm_scales;

/** What groups divide. */
typedef int32_t wavemm_grouping;
enum {
  WAVEMM_NO_GROUPS = 0,
  /** The rows of A, C and D, which are single matrices. Group g takes matrix g of B, and of a bias
   * or scales that are a batch. Rows past the last group are not written. */
  WAVEMM_GROUPS_ALONG_M = 1,
  /** The sums. A and B are single matrices, and group g gives matrix g of D. */
  WAVEMM_GROUPS_ALONG_K = 2
};

/** Products whose sizes only the device knows, as in a mixture of experts. */
typedef struct wavemm_groups {
  wavemm_grouping along;
  int32_t count; /**< 1 to 65536. */
  /** Where each group ends and the next begins, in memory that the device reads. An end counts as
   * no less than the one before it, and no more than m or k. */
  const int32_t* ends;
} wavemm_groups;

/** D = alpha * A * B + beta * C. Start from wavemm_product(). C and D share a type.
 *
 * | A and B                            | Sums          | C and D                       |
 * |------------------------------------|---------------|-------------------------------|
 * | Both f32, both f16 or both bf16    | f32           | f32, f16, bf16, e4m3 or e5m2  |
 * | Each e4m3 or e5m2                  | f32           | The same                      |
 * | Each i8, u8 or i4                  | i32, wrapping | i32, i8, u8, f32, f16 or bf16 |
 * | f16 or bf16, and i4, i8 or u8      | f32           | f32, f16, bf16, e4m3 or e5m2  |
 * | Both f64, both c32 or both c64     | That type     | That type                     |
 *
 * With an i32 D, alpha and beta must be i32 numbers too. Other results of integers go through f32.
 */
typedef struct wavemm_problem {
  size_t size;
  wavemm_matrix a; /**< m x k. Not read if alpha is 0. */
  wavemm_matrix b; /**< k x n. Not read if alpha is 0. */
  wavemm_matrix c; /**< m x n. Ignored if beta is 0. May be exactly D. */
  wavemm_matrix d; /**< m x n. */
  double alpha, beta;
  /** 0 takes sums as in the table. f16 or bf16, if A and B are of it, permits sums in that type,
   * which some GPUs take faster. They are far less accurate, and in f16 overflow past 65504. */
  wavemm_type sum_type;
  wavemm_math math;
  double alpha_imag, beta_imag; /**< Must be 0 unless the types are complex. */
  wavemm_epilogue epilogue;
  /** Scales that change along k are for 8-bit A and B, in blocks of a multiple of 128, or for
   * integer weights: a B of integers with an A of f16 or bf16. Those need `b_scales`, and each
   * weight is (integer - zero) * scale, rounded to A's type. */
  wavemm_scales a_scales, b_scales;
  wavemm_matrix b_zeros; /**< Optional: of B's type, and the shape of `b_scales.values`. */
  wavemm_groups groups;
  /** If 1, the bits of a row of D do not depend on the number of rows or on its place among them.
   */
  int32_t batch_invariant;
} wavemm_problem;

/** How to run a problem. Zero is the default of every field but `size`. */
typedef struct wavemm_options {
  size_t size;
  wavemm_backend backend;
  /** A cudaStream_t, hipStream_t or cl_command_queue. Calls on a device's memory are queued on it;
   * those on the host's finish before they return. */
  void* stream;
  /** GPU scratch memory. If set, the call allocates none and picks a plan that fits. */
  void* workspace;
  size_t workspace_bytes;
  const char* plan; /**< A plan from wavemm_list_plans(), in place of the default. */
  /** A GPU architecture, such as "gfx1100", "gfx1201:wave64", "gfx942:xnack-" or "sm_80": what
   * wavemm_compile() compiles for and WAVEMM_BACKEND_SIM simulates. A real device must be one. */
  const char* arch;
  int32_t device; /**< For WAVEMM_BACKEND_OPENCL with no stream: a wavemm_device_info::index. */
  /** With no `workspace`, gives the call its GPU scratch memory in place of wavemm's pool, or NULL
   * if there is no room. The caller frees it, in stream order, once the call has returned. */
  void* (*allocate)(size_t bytes, void* user);
  void* allocate_user;
  int32_t waits; /**< If 1, a call on a CUDA or HIP device returns only when D is written. */
} wavemm_options;

/** One way to run a problem. */
typedef struct wavemm_plan_info {
  size_t size;
  const char* text;       /**< One line, valid as wavemm_options::plan. */
  size_t workspace_bytes; /**< The workspace that this plan needs. */
} wavemm_plan_info;

/** A compiled GPU kernel. */
typedef struct wavemm_kernel_info {
  size_t size;
  const char* name;
  const void* code; /**< An ELF file: a cubin, or an AMD code object. */
  size_t code_bytes;
  int32_t vector_registers;  /**< For each thread. Includes CDNA's accumulation registers. */
  int32_t scalar_registers;  /**< For each wave. 0 on NVIDIA. */
  int32_t spilled_registers; /**< Vector ones. 0 on NVIDIA, where spills show as scratch alone. */
  int32_t scratch_bytes;     /**< For each thread's spills and stack, in global memory. */
  int32_t shared_bytes;      /**< For each block: static, and the most that a launch adds. */
} wavemm_kernel_info;

/** Ways in which a device's matrix units depart from IEEE arithmetic, with f16 and bf16 inputs. */
enum {
  WAVEMM_FLUSHES_SUBNORMALS = 1, /**< Subnormal inputs and sums count as zero. */
  WAVEMM_INEXACT_SUMS = 2, /**< Even a sum that needs no rounding may be off in its last bits. */
  WAVEMM_FLUSHES_BF16_SUBNORMALS = 4 /**< With bf16, subnormal inputs and sums may count as zero. */
};

typedef struct wavemm_device_info {
  size_t size;
  wavemm_backend backend;
  int32_t index;    /**< The device's number within its back end. */
  const char* name; /**< "NVIDIA H100 80GB HBM3" */
  const char* arch; /**< "sm_90a", "gfx942:sramecc+:xnack-", "avx512" */
  size_t memory_bytes;
  int32_t units; /**< Multiprocessors, compute units (on RDNA, pairs of them), or CPU threads. */
  /** If not 0, the matrix units add 16-bit products this many at a time and cut each partial sum
   * short instead of rounding it to nearest. */
  int32_t truncating_sum_step;
  uint32_t departures; /**< WAVEMM_FLUSHES_SUBNORMALS and the like. */
} wavemm_device_info;

/** Runs a problem. `options` may be NULL. */
WAVEMM_API wavemm_status wavemm_matmul(const wavemm_problem* problem,
                                       const wavemm_options* options);

/** Does the one-time work of wavemm_matmul(), such as compiling kernels, and touches no operand. */
WAVEMM_API wavemm_status wavemm_prepare(const wavemm_problem* problem,
                                        const wavemm_options* options);

/** Which factor of a product a matrix will be. */
typedef int32_t wavemm_side;
enum { WAVEMM_SIDE_A = 0, WAVEMM_SIDE_B = 1 };

/** The memory that wavemm_pack() needs for this operand, whose data may be NULL. */
WAVEMM_API wavemm_status wavemm_packed_bytes(const wavemm_matrix* operand, wavemm_side side,
                                             size_t* bytes);

/** Copies an operand that many products will use, such as weights, to `memory`, which is aligned to
 * 16 bytes or better 128. The copy is dense along k and has aligned lines, and i4 becomes i8. It is
 * an ordinary matrix, which `packed` describes. On a GPU, the work is queued on the stream. */
WAVEMM_API wavemm_status wavemm_pack(const wavemm_matrix* operand, wavemm_side side, void* memory,
                                     size_t bytes, const wavemm_options* options,
                                     wavemm_matrix* packed);

/** Compiles a call's kernels for the best-known card of `options->arch`, with no GPU or driver, and
 * leaves them in the disk cache. Calls `visit`, unless it is NULL, with each; the info is valid
 * during the visit. Pointers count only by their alignment, and may be NULL. */
WAVEMM_API wavemm_status wavemm_compile(const wavemm_problem* problem,
                                        const wavemm_options* options,
                                        void (*visit)(const wavemm_kernel_info*, void* user),
                                        void* user);

/** Calls `visit` with each plan that wavemm_matmul() accepts for these arguments, the one that it
 * would use first. An empty D has none. With an `arch`, no back end and no data for D, they are the
 * plans that wavemm_compile() accepts. The info is valid during the visit. */
WAVEMM_API wavemm_status wavemm_list_plans(const wavemm_problem* problem,
                                           const wavemm_options* options,
                                           void (*visit)(const wavemm_plan_info*, void* user),
                                           void* user);

/** Makes `options->plan` the default of this device for this problem and for sizes near it, in
 * processes that start later. Adds it to the tuning file, unless that is damaged or newer. */
WAVEMM_API wavemm_status wavemm_save_plan(const wavemm_problem* problem,
                                          const wavemm_options* options);

/** Gives the tuning file's path, which lasts as long as the process, or says why it cannot be used.
 * The file need not exist. */
WAVEMM_API wavemm_status wavemm_tuning_file(const char** path);

/** Calls `visit` with each device of a back end, or fails and says why there is none.
 * WAVEMM_BACKEND_AUTO lists those that it may choose: CUDA's and HIP's, then the CPU. The info is
 * valid during the visit. */
WAVEMM_API wavemm_status wavemm_list_devices(wavemm_backend backend,
                                             void (*visit)(const wavemm_device_info*, void* user),
                                             void* user);

/** The message of this thread's latest failure. Valid until its next failure. */
WAVEMM_API const char* wavemm_last_error(void);

/** "auto", "cpu", "cuda" and so on; NULL past the last back end. */
WAVEMM_API const char* wavemm_backend_name(wavemm_backend backend);

/** The library's version, as "major.minor.patch". */
WAVEMM_API const char* wavemm_version(void);

/** One matrix whose rows start `ld` elements apart. */
static inline wavemm_matrix wavemm_row_major(const void* data, wavemm_type type, int64_t rows,
                                             int64_t cols, int64_t ld) {
  const wavemm_matrix matrix = {data, type, 0, rows, cols, 1, ld, 1, 0};
  return matrix;
}

/** One matrix whose columns start `ld` elements apart. */
static inline wavemm_matrix wavemm_col_major(const void* data, wavemm_type type, int64_t rows,
                                             int64_t cols, int64_t ld) {
  const wavemm_matrix matrix = {data, type, 0, rows, cols, 1, 1, ld, 0};
  return matrix;
}

/** D = A * B. C starts as D, so setting `beta` accumulates in place. */
static inline wavemm_problem wavemm_product(wavemm_matrix a, wavemm_matrix b, wavemm_matrix d) {
  wavemm_problem problem;
  memset(&problem, 0, sizeof problem);  // NOLINT(clang-analyzer-security.insecureAPI.*)
  problem.size = sizeof problem;
  problem.a = a;
  problem.b = b;
  problem.c = problem.d = d;
  problem.alpha = 1;
  return problem;
}

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*,performance-enum-size)

#endif
