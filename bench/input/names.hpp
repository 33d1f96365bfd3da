// What mblas-bench, rocblas-bench and hipblaslt-bench call types and functions.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "bench/input/settings.hpp"
#include "harness/types.hpp"

namespace wavemm::bench {

/// Whose rules hold where the tools disagree. `own` is for a case that names neither a dialect nor
/// a function, and so is no command of mblas-bench.
enum class Dialect : std::uint8_t { own, mblas, rocblas, hipblaslt };

/// In the order of Dialect's values.
inline constexpr auto kDialects =
    std::to_array<Choice<Dialect>>({{"wavemm", Dialect::own},
                                    {"mblas", Dialect::mblas},
                                    {"rocblas", Dialect::rocblas},
                                    {"hipblaslt", Dialect::hipblaslt}});

constexpr std::string_view name_of(Dialect dialect) {
  return kDialects.at(static_cast<std::size_t>(dialect)).name;
}

/// In the order of wavemm_math's values.
inline constexpr auto kMaths =
    std::to_array<Choice<wavemm_math>>({{"default", WAVEMM_MATH_DEFAULT},
                                        {"plain", WAVEMM_MATH_PLAIN},
                                        {"split", WAVEMM_MATH_SPLIT},
                                        {"tf32", WAVEMM_MATH_TF32},
                                        {"fast_sums", WAVEMM_MATH_FAST_SUMS}});

/// The dialect that a program speaks, if its path is that of a known one.
std::optional<Dialect> dialect_of_program(std::string_view path);

/// "f8_r", say.
std::string_view flag_name(harness::Type type);

/// Throws WAVEMM_UNSUPPORTED for a type that only other tools have.
harness::Type read_type(const Reader& read, std::string_view key, harness::Type fallback);

struct Compute {
  harness::Type sums;
  wavemm_math math = WAVEMM_MATH_DEFAULT;
  bool supported = true;
};

Compute read_compute_type(const Reader& read, harness::Type fallback);

struct Function {
  enum class Batch : std::uint8_t { any, none, strided, pointers };

  Batch batch = Batch::any;
  bool extended = true;  ///< Has a D of its own, as gemm_ex does.
  std::optional<harness::Type> precision;
};

/// Nothing unless `name` is a general matrix product's.
std::optional<Function> function_named(std::string_view name);

/// The key that names the function.
std::string_view function_key(const Reader& read);

}  // namespace wavemm::bench
