#include "bench/input/settings.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "core/error.hpp"
#include "core/number.hpp"

namespace wavemm::bench {
namespace {

using enum Key::Role;

constexpr auto kKeys = std::to_array<Key>({
    {"name", "The case's name; the part before '/' is its family"},
    {"dialect", "mblas, rocblas or hipblaslt: whose rules and CSV columns apply [mblas]"},
    {"function,f", "matmul, gemm[_batched|_strided_batched][_ex], or an API's name [matmul]"},
    {"rocblas_function", "", of_file},
    {"hipblaslt_function", "", of_file},
    {"m,sizem", "Rows of D [128]"},
    {"n,sizen", "Columns of D [128]"},
    {"k,sizek", "Length of the sums [128]"},
    {"batch_count,batch", "Matrices in the batch [1]"},
    {"batch_mode", "0 for a strided batch, 1 for arrays of pointers [as the function says]"},
    {"transA,transposeA", "N, T or C; matrices are column-major [N]"},
    {"transB,transposeB", "N, T or C [N]"},
    {"precision,r", "f16_r bf16_r f32_r f64_r f8_r bf8_r i8_r u8_r i4_r i32_r f32_c f64_c [f32_r]"},
    {"a_type", "[precision]"},
    {"b_type", "[precision]"},
    {"c_type", "[d_type]"},
    {"d_type", "[c_type, else precision]"},
    {"compute_type", "The type of the sums, or xf32_r [f32_r; f64_r or i32_r for such inputs]"},
    {"math", "default, plain, split, tf32 or fast_sums: how products are formed"},
    {"math_mode", "1 is --math tf32"},
    {"alpha", "[1]"},
    {"alphai", "Its imaginary part [0]"},
    {"beta", "[0]"},
    {"betai", "[0]"},
    {"lda", "Elements between stored columns of A [packed]"},
    {"ldb", "[packed]"},
    {"ldc", "[packed]"},
    {"ldd", "[packed]"},
    {"stride_a", "Elements between matrices of A [packed]"},
    {"stride_b", "[packed]"},
    {"stride_c", "[packed]"},
    {"stride_d", "[packed]"},
    {"any_stride", "?Take strides as given, however small"},
    {"c_equal_d", "?D overwrites C"},
    {"outofplace", "?D does not overwrite C"},
    {"bias_vector", "?Add a bias"},
    {"bias_type", "[d_type; bf16_r for fp8]"},
    {"bias_along", "m for an element for each row of D, or n for each column [m]"},
    {"activation_type", "none, relu, gelu (by tanh), gelu_erf, swish or clamp [none]"},
    {"activation_arg1", "The least value of clamp [0]"},
    {"activation_arg2", "Its greatest [6]"},
    {"gated", "?A has 2m rows, and D is activation(upper half) * lower half"},
    {"use_e", "?Also store the values before the activation"},
    {"aux_type", "Their type [as bias_type]"},
    {"scaleA,scale_mode_a", "?s for one scale, v for one a row, or blocks of rows by k: 1x128"},
    {"scaleB,scale_mode_b", "?The same, by columns"},
    {"scaleD,scale_mode_d", "?s scales D"},
    {"amaxD", "?Find D's largest magnitude"},
    {"zero_points", "?An A of integers, with a B of 16 bits, has one for each scale"},
    {"groups", "n or k: what batch_count groups of random sizes divide [none]"},
    {"batch_invariant", "?A column's bits must not depend on n"},
    {"initialization,init", "norm_dist, positive, rand_int, hpl, trig_float, zero... [norm_dist]"},
    {"constant_a", "A's value under --initialization constant [1]"},
    {"constant_b", "[1]"},
    {"constant_c", "[1]"},
    {"rotating", "MiB of copies of the operands to cycle through [0]"},
    {"flush_memory_size", "The same; in bytes for rocblas"},
    {"flush_batch_count", "Cycle through at least this many copies [1]"},
    {"iters,i", "Time at least this many calls"},
    {"cold_iters,j", "Warm up with at least this many calls"},
    {"call_count", "The case's weight in the workload's total [1]"},
    {"requested_solution,requested_solution_num", "A peer's best of this many; -1 is all [1]"},
    {"algo_method", "heuristic, all or index"},
    {"solution_index", "Run this one of a peer's --list_solutions"},
    {"workspace", "Bytes of workspace for cublaslt and hipblaslt, up to 128 MiB [128 MiB]"},
    {"flags", "rocBLAS's rocblas_gemm_flags [0]"},
    {"atomics_allowed", "?For rocBLAS"},
    {"atomics_not_allowed", "?For rocBLAS"},
    {"atomics_mode", "", of_file},
    {"plan", "Also time this wavemm plan; may be repeated", repeats},
    {"composite_compute_type", "f32, or the types of A and B and f32, as in f8_bf8_f32"},
    {"driver", "", of_file},
    {"verify,v", "?", of_file},
    {"norm_check", "?Like --verify"},
    {"unit_check,t", "?Like --verify"},
    {"allclose_check", "?", of_file},
    {"device", "", of_file},

    {"scaleC,scale_mode_c", "?", extra},
    {"scaleAlpha_vector", "?", extra},
    {"gradient", "?", extra},
    {"grouped_gemm", "?", extra},
    {"swizzleA,swizzle_a", "?", extra},
    {"swizzleB,swizzle_b", "?", extra},
    {"HMM", "?", extra},
    {"splitk,gsu_vector", "", extra},
    {"wgm,wgm_vector", "", extra},
    {"compute_input_typeA", "", extra},
    {"compute_input_typeB", "", extra},
    {"instances", "", extra, "1"},
    {"parallel_devices", "", extra, "1"},
    {"filename_a", "", extra},
    {"filename_b", "", extra},
    {"filename_c", "", extra},

    {"flush", "?", noted},
    {"function_filter", "", noted},
    {"api_method", "", noted, "c"},
    {"api", "", noted, "c"},

    {"algo", "", inert},
    {"scale_type,scalar_type", "", inert},
    {"bias_source", "", inert},
    {"bias_stride", "", inert},
    {"lde", "", inert},
    {"stride_e", "", inert},
    {"scale_factor_a", "", inert},
    {"scale_factor_b", "", inert},
    {"scale_factor_c", "", inert},
    {"scale_factor_d", "", inert},
    {"constant_d", "", inert},
    {"mx_init", "", inert},
    {"scale_init", "", inert},
    {"emulation_strategy", "", inert},
    {"emulation_mantissa_control", "", inert},
    {"emulation_max_mantissa_bits", "", inert},
    {"emulation_mantissa_bit_offset", "", inert},
    {"emulation_special_values", "", inert},
    {"log_function_name,z", "?", inert},
    {"log_datatype", "?", inert},
    {"print_kernel_info", "?", inert},
    {"use_gpu_timer", "?", inert},
});

constexpr auto kBooleans = std::to_array<Choice<bool>>(
    {{"0", false}, {"1", true}, {"false", false}, {"true", true}, {"no", false}, {"yes", true}});

}  // namespace

std::span<const Key> all_keys() { return kKeys; }

const Key* find_key(std::string_view spelling) {
  static const auto by_spelling = [] {
    std::map<std::string, const Key*> keys;
    for (const Key& key : kKeys) {
      for (const std::string_view one : split(key.spellings, ',')) keys[lower_case(one)] = &key;
    }
    return keys;
  }();
  const auto found = by_spelling.find(lower_case(spelling));
  return found == by_spelling.end() ? nullptr : found->second;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return parts;
}

std::string Reader::text(std::string_view key, std::string_view fallback) const {
  if (!has(key)) return std::string(fallback);
  const std::vector<std::string>& values = settings_->at(key);
  if (std::ranges::count(values, values.front()) != std::ssize(values)) {
    fail(WAVEMM_INVALID_ARGUMENT, "{} is given twice", key);
  }
  return values.front();
}

std::int64_t Reader::integer(std::string_view key, std::int64_t fallback, std::int64_t least,
                             std::int64_t most) const {
  if (!has(key)) return fallback;
  const auto value = parse_number<std::int64_t>(text(key));
  if (!value || *value < least || *value > most) {
    refuse(key, formatted("a whole number from {} to {}", least, most));
  }
  return *value;
}

double Reader::number(std::string_view key, double fallback) const {
  const double value = has(key) ? parse_number<double>(text(key)).value_or(NAN) : fallback;
  if (!std::isfinite(value)) refuse(key, "a finite number");
  return value;
}

bool Reader::flag(std::string_view key, bool fallback) const {
  return choice(key, fallback, kBooleans);
}

bool Reader::is_off(const Key& key) const {
  const std::string value = lower_case(text(key.name()));
  return value.empty() || value == "0" || value == "false" || value == "none" || value == key.off;
}

void Reader::refuse(std::string_view key, std::string_view expectation) const {
  constexpr std::size_t kMostShown = 80;
  fail(WAVEMM_INVALID_ARGUMENT, "{} is '{}', but must be {}", key, text(key).substr(0, kMostShown),
       expectation);
}

}  // namespace wavemm::bench
