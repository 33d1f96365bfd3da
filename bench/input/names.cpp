#include "bench/input/names.hpp"

#include <algorithm>
#include <initializer_list>

#include "core/error.hpp"

namespace wavemm::bench {
namespace {

using harness::Type;

/// Spellings in lower case, with commas between them. Those like "r_16f" follow CUDA_ or HIP_.
constexpr auto kTypes = std::to_array<Choice<Type>>({{"f16_r,h,r_16f", Type::f16},
                                                     {"bf16_r,r_16bf", Type::bf16},
                                                     {"f32_r,s,r_32f", Type::f32},
                                                     {"f64_r,d,r_64f", Type::f64},
                                                     {"f8_r,r_8f_e4m3", Type::e4m3},
                                                     {"bf8_r,r_8f_e5m2", Type::e5m2},
                                                     {"i8_r,r_8i", Type::i8},
                                                     {"u8_r,r_8u", Type::u8},
                                                     {"i4_r,r_4i", Type::i4},
                                                     {"i32_r,i,r_32i", Type::i32},
                                                     {"f32_c,c,c_32f", Type::c32},
                                                     {"f64_c,z,c_64f", Type::c64}});

constexpr std::string_view kForeignTypes =
    "f8_fnuz_r,bf8_fnuz_r,f4_r,f6_r,bf6_r,u32_r,f16_c,bf16_c,i8_c,i32_c,r_8f_e4m3_fnuz,"
    "r_8f_e5m2_fnuz,r_4f_e2m1,r_6f_e2m3,r_6f_e3m2,r_4u,r_32u,c_16f,c_16bf,c_8i,c_32i";

/// Those that are no type's name. Those like "32f" follow CUBLAS_COMPUTE_ or HIPBLAS_COMPUTE_.
constexpr auto kComputeTypes = std::to_array<Choice<Compute>>(
    {{"xf32_r,x,tf32_r,32f_fast_tf32", {Type::f32, WAVEMM_MATH_TF32}},
     {"16f,16f_pedantic", {Type::f16}},
     {"32f", {Type::f32}},
     {"32f_pedantic", {Type::f32, WAVEMM_MATH_PLAIN}},
     {"64f,64f_pedantic", {Type::f64}},
     {"32i,32i_pedantic", {Type::i32}},
     {"f32_f16_r,f32_bf16_r,f32_fast_f16_r,f32_fast_bf16_r,32f_fast_16f,32f_fast_16bf,"
      "32f_emulated_16bfx9",
      {.sums = Type::f32, .supported = false}},
     {"64f_emulated_fixedpoint", {.sums = Type::f64, .supported = false}}});

bool is_among(std::string_view spellings, std::string_view name) {
  return std::ranges::count(split(spellings, ','), name) != 0;
}

template <class Value, std::size_t N>
std::optional<Value> look_up(const std::array<Choice<Value>, N>& choices, std::string_view name) {
  for (const Choice<Value>& choice : choices) {
    if (is_among(choice.name, name)) return choice.value;
  }
  return std::nullopt;
}

/// Removes the first of `prefixes` that `text` starts with, if any.
bool take(std::string& text, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.erase(0, prefix.size());
    return true;
  }
  return false;
}

std::string type_names() {
  std::vector<std::string_view> names(kTypes.size());
  std::ranges::transform(kTypes, names.begin(), flag_name, &Choice<Type>::value);
  return formatted("one of {}", fmt::join(names, ", "));
}

}  // namespace

std::optional<Dialect> dialect_of_program(std::string_view path) {
  std::string name = lower_case(path.substr(path.find_last_of("/\\") + 1));
  if (name.ends_with(".exe")) name.resize(name.rfind('.'));
  for (const auto& [tool, dialect] : kDialects) {
    if (is_among(formatted("{0}-bench,wavemm-{0}-bench", tool), name)) return dialect;
  }
  return std::nullopt;
}

std::string_view flag_name(Type type) {
  if (type == Type::tf32) return "xf32_r";
  return split(std::ranges::find(kTypes, type, &Choice<Type>::value)->name, ',').front();
}

Type read_type(const Reader& read, std::string_view key, Type fallback) {
  if (!read.has(key)) return fallback;
  std::string name = lower_case(read.text(key));
  take(name, {"cuda_", "hip_"});
  if (const auto type = look_up(kTypes, name)) return *type;
  if (is_among(kForeignTypes, name)) {
    fail(WAVEMM_UNSUPPORTED, "{} is {}, which no driver here takes", key, read.text(key));
  }
  read.refuse(key, type_names());
}

Compute read_compute_type(const Reader& read, Type fallback) {
  if (!read.has("compute_type")) return {fallback};
  std::string name = lower_case(read.text("compute_type"));
  take(name, {"cublas_compute_", "hipblas_compute_", "c_", "cuda_", "hip_"});
  if (const auto compute = look_up(kComputeTypes, name)) return *compute;
  if (const auto type = look_up(kTypes, name)) return {*type};
  read.refuse("compute_type", type_names() + ", xf32_r, or a name like CUBLAS_COMPUTE_32F");
}

std::optional<Function> function_named(std::string_view name) {
  std::string rest = lower_case(name);
  std::erase(rest, '_');
  take(rest, {"cublaslt", "hipblaslt", "cublas", "hipblas", "rocblas"});
  if (rest == "matmul") return Function{};

  Function function{.batch = Function::Batch::none};
  if (rest.find("gemm") == 1) {
    function.precision = look_up(kTypes, rest.substr(0, 1));
    if (function.precision) rest.erase(0, 1);
  }
  if (!take(rest, {"gemm"})) return std::nullopt;
  if (take(rest, {"stridedbatched"})) function.batch = Function::Batch::strided;
  if (take(rest, {"batched"})) function.batch = Function::Batch::pointers;
  function.extended = take(rest, {"ex3", "ex"});
  take(rest, {"v2"});
  take(rest, {"64"});
  return rest.empty() ? std::optional(function) : std::nullopt;
}

std::string_view function_key(const Reader& read) {
  for (const char* key : {"rocblas_function", "hipblaslt_function"}) {
    if (read.has(key)) return key;
  }
  return "function";
}

}  // namespace wavemm::bench
