/** @file
 * The C++20 interface of wavemm, a thin layer over wavemm.h.
 *
 *     wavemm::matmul(row_major(a, m, k), row_major(b, k, n), row_major(d, m, n));
 */
#pragma once

#include <wavemm/wavemm.h>

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier): the vendors' names.
struct __half;
struct __nv_bfloat16;
struct __hip_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct __hip_fp8_e4m3;
struct __hip_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier)

namespace wavemm {

/// What every function here throws.
class Error : public std::runtime_error {
 public:
  Error(wavemm_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] wavemm_status status() const noexcept { return status_; }

 private:
  wavemm_status status_;
};

/// The bits of an IEEE half-precision number.
struct f16 {
  std::uint16_t bits;
};
/// The bits of a bfloat16 number.
struct bf16 {
  std::uint16_t bits;
};
/// The bits of OCP's 8-bit floats.
struct e4m3 {
  std::uint8_t bits;
};
struct e5m2 {
  std::uint8_t bits;
};
/// Two signed 4-bit integers, the first in the low half. A View of them counts single ones.
struct i4x2 {
  std::uint8_t bits;
};

namespace detail {
template <class T, class... Types>
concept OneOf = (std::same_as<T, Types> || ...);
}  // namespace detail

/// The wavemm_type of a C++ type, or 0. Specialise it for element types of your own.
template <class T>
inline constexpr wavemm_type type_of = 0;
template <>
inline constexpr wavemm_type type_of<float> = WAVEMM_F32;
template <>
inline constexpr wavemm_type type_of<double> = WAVEMM_F64;
template <>
inline constexpr wavemm_type type_of<f16> = WAVEMM_F16;
template <>
inline constexpr wavemm_type type_of<bf16> = WAVEMM_BF16;
template <>
inline constexpr wavemm_type type_of<__half> = WAVEMM_F16;
template <>
inline constexpr wavemm_type type_of<__nv_bfloat16> = WAVEMM_BF16;
// These are partial, so that a program may still have its own.
template <detail::OneOf<__hip_bfloat16> T>
inline constexpr wavemm_type type_of<T> = WAVEMM_BF16;
template <detail::OneOf<e4m3, __nv_fp8_e4m3, __hip_fp8_e4m3> T>
inline constexpr wavemm_type type_of<T> = WAVEMM_E4M3;
template <detail::OneOf<e5m2, __nv_fp8_e5m2, __hip_fp8_e5m2> T>
inline constexpr wavemm_type type_of<T> = WAVEMM_E5M2;
template <>
inline constexpr wavemm_type type_of<std::int8_t> = WAVEMM_I8;
template <>
inline constexpr wavemm_type type_of<std::uint8_t> = WAVEMM_U8;
template <>
inline constexpr wavemm_type type_of<i4x2> = WAVEMM_I4;
template <>
inline constexpr wavemm_type type_of<std::int32_t> = WAVEMM_I32;
template <>
inline constexpr wavemm_type type_of<std::complex<float>> = WAVEMM_C32;
template <>
inline constexpr wavemm_type type_of<std::complex<double>> = WAVEMM_C64;

template <class T>
concept Element = type_of<std::remove_const_t<T>> != 0;

/// A matrix, or a batch of them, in memory that the caller owns. See wavemm_matrix.
template <Element T>
struct View {
  T* data = nullptr;
  std::int64_t rows = 0, cols = 0;
  std::int64_t row_stride = 0, col_stride = 0;
  std::int64_t batches = 1, batch_stride = 0;
  std::uint32_t flags = 0;

  [[nodiscard]] View transposed() const {
    return {data, cols, rows, col_stride, row_stride, batches, batch_stride, flags};
  }

  [[nodiscard]] View conjugated() const {
    return {data,       rows,    cols,         row_stride,
            col_stride, batches, batch_stride, flags ^ WAVEMM_CONJUGATE};
  }

  /// `count` matrices like this one, `stride` elements apart.
  [[nodiscard]] View batched(std::int64_t count, std::int64_t stride) const {
    return {data, rows, cols, row_stride, col_stride, count, stride, flags};
  }

  /// `count` matrices like this one, at these addresses. See WAVEMM_POINTER_ARRAY.
  [[nodiscard]] View at_each(T* const* addresses, std::int64_t count) const {
    auto* array = static_cast<T*>(const_cast<void*>(static_cast<const void*>(addresses)));
    return {array, rows, cols, row_stride, col_stride, count, 0, flags | WAVEMM_POINTER_ARRAY};
  }

  /// This matrix at `place`, which must outlive the call. See WAVEMM_OPENCL_BUFFER.
  [[nodiscard]] View in(const wavemm_opencl_buffer& place) const {
    auto* address = static_cast<T*>(const_cast<void*>(static_cast<const void*>(&place)));
    return {address,    rows,    cols,         row_stride,
            col_stride, batches, batch_stride, flags | WAVEMM_OPENCL_BUFFER};
  }

  operator wavemm_matrix() const {
    constexpr wavemm_type type = type_of<std::remove_const_t<T>>;
    return {data, type, flags, rows, cols, batches, row_stride, col_stride, batch_stride};
  }
};

/// Rows start `ld` elements apart; by default they are packed.
template <Element T>
View<T> row_major(T* data, std::int64_t rows, std::int64_t cols,
                  std::optional<std::int64_t> ld = {}) {
  return {data, rows, cols, ld.value_or(cols), 1};
}

/// Columns start `ld` elements apart; by default they are packed.
template <Element T>
View<T> col_major(T* data, std::int64_t rows, std::int64_t cols,
                  std::optional<std::int64_t> ld = {}) {
  return {data, rows, cols, 1, ld.value_or(rows)};
}

/// The optional arguments of matmul(). See wavemm_problem and wavemm_options.
struct Options {
  double alpha = 1;
  double beta = 0;
  std::optional<wavemm_matrix> c = std::nullopt;  ///< D, if not given.
  wavemm_backend backend = WAVEMM_BACKEND_AUTO;
  void* stream = nullptr;
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  const char* plan = nullptr;
  wavemm_type sum_type = 0;
  const char* arch = nullptr;
  wavemm_math math = WAVEMM_MATH_DEFAULT;
  double alpha_imag = 0;
  double beta_imag = 0;
  int device = 0;
  wavemm_epilogue epilogue = {};
  wavemm_scales a_scales = {}, b_scales = {};
  wavemm_matrix b_zeros = {};
  wavemm_groups groups = {};
  bool batch_invariant = false;
  void* (*allocate)(std::size_t bytes, void* user) = nullptr;
  void* allocate_user = nullptr;
  bool waits = false;
};

/// See wavemm_plan_info.
struct PlanInfo {
  explicit PlanInfo(const wavemm_plan_info& info)
      : text(info.text), workspace_bytes(info.workspace_bytes) {}

  std::string text;
  std::size_t workspace_bytes;
};

/// See wavemm_kernel_info.
struct KernelInfo {
  explicit KernelInfo(const wavemm_kernel_info& info)
      : name(info.name),
        code(static_cast<const char*>(info.code), info.code_bytes),
        vector_registers(info.vector_registers),
        scalar_registers(info.scalar_registers),
        spilled_registers(info.spilled_registers),
        scratch_bytes(info.scratch_bytes),
        shared_bytes(info.shared_bytes) {}

  std::string name;
  std::string code;
  int vector_registers, scalar_registers, spilled_registers;
  int scratch_bytes, shared_bytes;
};

/// See wavemm_device_info.
struct DeviceInfo {
  DeviceInfo() = default;
  explicit DeviceInfo(const wavemm_device_info& info)
      : backend(info.backend),
        index(info.index),
        name(info.name),
        arch(info.arch),
        memory_bytes(info.memory_bytes),
        units(info.units),
        truncating_sum_step(info.truncating_sum_step),
        departures(info.size > offsetof(wavemm_device_info, departures) ? info.departures : 0) {}

  wavemm_backend backend = WAVEMM_BACKEND_CPU;
  int index = 0;
  std::string name;
  std::string arch;
  std::size_t memory_bytes = 0;
  int units = 0;
  int truncating_sum_step = 0;
  std::uint32_t departures = 0;
};

/// Throws the failure that a C function has just returned.
inline void check(wavemm_status status) {
  if (status != WAVEMM_SUCCESS) throw Error(status, wavemm_last_error());
}

namespace detail {

struct Arguments {
  Arguments(const wavemm_matrix& a, const wavemm_matrix& b, const wavemm_matrix& d,
            const Options& o)
      : problem{sizeof(wavemm_problem),
                a,
                b,
                o.c.value_or(d),
                d,
                o.alpha,
                o.beta,
                o.sum_type,
                o.math,
                o.alpha_imag,
                o.beta_imag,
                o.epilogue,
                o.a_scales,
                o.b_scales,
                o.b_zeros,
                o.groups,
                o.batch_invariant ? 1 : 0},
        options{sizeof(wavemm_options),
                o.backend,
                o.stream,
                o.workspace,
                o.workspace_bytes,
                o.plan,
                o.arch,
                o.device,
                o.allocate,
                o.allocate_user,
                o.waits ? 1 : 0} {}

  wavemm_problem problem;
  wavemm_options options;
};

template <class Item>
inline constexpr auto append = [](const auto* info, void* items) {
  static_cast<std::vector<Item>*>(items)->emplace_back(*info);
};

}  // namespace detail

/// D = activation(alpha * A * B + beta * C + bias), on the device where D lives.
template <Element T>
  requires(!std::is_const_v<T>)
void matmul(const wavemm_matrix& a, const wavemm_matrix& b, const View<T>& d,
            const Options& options = {}) {
  const detail::Arguments call(a, b, d, options);
  check(wavemm_matmul(&call.problem, &call.options));
}

/// See wavemm_prepare().
inline void prepare(const wavemm_matrix& a, const wavemm_matrix& b, const wavemm_matrix& d,
                    const Options& options = {}) {
  const detail::Arguments call(a, b, d, options);
  check(wavemm_prepare(&call.problem, &call.options));
}

/// See wavemm_packed_bytes().
inline std::size_t packed_bytes(const wavemm_matrix& operand, wavemm_side side) {
  std::size_t bytes = 0;
  check(wavemm_packed_bytes(&operand, side, &bytes));
  return bytes;
}

/// See wavemm_pack().
inline wavemm_matrix pack(const wavemm_matrix& operand, wavemm_side side, void* memory,
                          std::size_t bytes, const Options& options = {}) {
  const detail::Arguments call(operand, operand, operand, options);
  wavemm_matrix packed{};
  check(wavemm_pack(&operand, side, memory, bytes, &call.options, &packed));
  return packed;
}

/// See wavemm_compile().
inline std::vector<KernelInfo> compile(const wavemm_matrix& a, const wavemm_matrix& b,
                                       const wavemm_matrix& d, const Options& options) {
  const detail::Arguments call(a, b, d, options);
  std::vector<KernelInfo> found;
  check(wavemm_compile(&call.problem, &call.options, detail::append<KernelInfo>, &found));
  return found;
}

/// See wavemm_list_plans().
inline std::vector<PlanInfo> plans(const wavemm_matrix& a, const wavemm_matrix& b,
                                   const wavemm_matrix& d, const Options& options = {}) {
  const detail::Arguments call(a, b, d, options);
  std::vector<PlanInfo> found;
  check(wavemm_list_plans(&call.problem, &call.options, detail::append<PlanInfo>, &found));
  return found;
}

/// See wavemm_save_plan().
inline void save_plan(const wavemm_matrix& a, const wavemm_matrix& b, const wavemm_matrix& d,
                      const Options& options) {
  const detail::Arguments call(a, b, d, options);
  check(wavemm_save_plan(&call.problem, &call.options));
}

/// See wavemm_tuning_file().
inline std::string tuning_file() {
  const char* path = nullptr;
  check(wavemm_tuning_file(&path));
  return path;
}

/// See wavemm_list_devices().
inline std::vector<DeviceInfo> devices(wavemm_backend backend = WAVEMM_BACKEND_AUTO) {
  std::vector<DeviceInfo> found;
  check(wavemm_list_devices(backend, detail::append<DeviceInfo>, &found));
  return found;
}

}  // namespace wavemm
