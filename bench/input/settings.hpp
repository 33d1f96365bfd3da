// The text of a case, before it is understood. Flags and YAML keys are the same keys.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wavemm::bench {

struct Key {
  std::string_view name;
  std::string_view alias;  ///< Empty if there is none.
  std::string_view help;
  bool repeats = false;
};

inline constexpr auto kKeys = std::to_array<Key>({
    {"name", "", "The case's name; the part before '/' is its family"},
    {"function", "f", "matmul, gemm, gemm_ex, gemm_strided_batched[_ex]: all the same [matmul]"},
    {"m", "sizem", "Rows of D [128]"},
    {"n", "sizen", "Columns of D [128]"},
    {"k", "sizek", "Length of the sums [128]"},
    {"batch_count", "batch", "Matrices in the batch [1]"},
    {"transA", "transposeA", "N or T; matrices are column-major [N]"},
    {"transB", "transposeB", "N or T [N]"},
    {"precision", "r", "f16_r, bf16_r, f32_r, f64_r, f8_r, bf8_r, i8_r or i32_r [f32_r]"},
    {"a_type", "", "[precision]"},
    {"b_type", "", "[precision]"},
    {"c_type", "", "[d_type]"},
    {"d_type", "", "[c_type, else precision]"},
    {"compute_type", "", "The type of the sums, or xf32_r [f32_r; f64_r or i32_r for such inputs]"},
    {"alpha", "", "[1]"},
    {"beta", "", "[0]"},
    {"lda", "", "Elements between stored columns of A [packed]"},
    {"ldb", "", "[packed]"},
    {"ldc", "", "[packed]"},
    {"ldd", "", "[packed]"},
    {"stride_a", "", "Elements between matrices of A [packed]"},
    {"stride_b", "", "[packed]"},
    {"stride_c", "", "[packed]"},
    {"stride_d", "", "[packed]"},
    {"initialization", "init", "norm_dist or rand_int [norm_dist]"},
    {"rotating", "", "MiB of copies of the operands to cycle through [0]"},
    {"iters", "i", "Time at least this many calls"},
    {"cold_iters", "j", "Warm up with at least this many calls"},
    {"requested_solution", "requested_solution_num", "A peer's best of this many candidates [1]"},
    {"plan", "", "Also time this wavemm plan; may be repeated", true},
});

/// Values by the name of their Key. Only a key that repeats has other than one value.
using Settings = std::map<std::string_view, std::vector<std::string>>;

/// The key that has this name or alias in any letter case, or null.
const Key* find_key(std::string_view spelling);

bool equal_ignoring_case(std::string_view first, std::string_view second);

}  // namespace wavemm::bench
