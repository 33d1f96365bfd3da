// What the peers' drivers share. Their libraries are opened only when asked for, so a build of the
// bench runs on machines that lack them.
#pragma once

#include <array>
#include <limits>
#include <type_traits>

#include "bench/drivers/driver.hpp"
#include "core/error.hpp"
#include "core/shared_library.hpp"

/// A member that points to a function of the SharedLibrary `library`, typed as its header says.
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration.
#define WAVEMM_IMPORT(member, symbol) \
  decltype(&symbol) member = imported<decltype(symbol)>(library, #symbol)
// NOLINTEND(bugprone-macro-parentheses)

namespace wavemm::bench {

template <class Function>
Function* imported(const SharedLibrary& library, const char* symbol) {
  Function* function = nullptr;
  library.bind(function, symbol);
  return function;
}

/// Looks where the loader does, and then beside the headers that the driver was built with.
inline SharedLibrary open_library(const std::string& file, const std::string& folder) {
  return {std::array{file, folder + "/" + file}, "put a usable " + file + " on LD_LIBRARY_PATH"};
}

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Owns what `create(&handle, arguments...)` makes. `api.check` judges the status.
template <class Api, class Handle, class Destroy, class... Parameters, class... Arguments>
Owned<Handle> make(const Api& api, Destroy destroy, auto (*create)(Handle*, Parameters...),
                   Arguments... arguments) {
  Handle handle = nullptr;
  api.check(create(&handle, arguments...), "create a handle");
  return {handle, destroy};
}

/// A library's name for a type.
template <class Name>
Name translated(const char* library, harness::Type type,
                std::initializer_list<std::pair<harness::Type, Name>> names) {
  for (const auto& [known, name] : names) {
    if (known == type) return name;
  }
  fail(WAVEMM_UNSUPPORTED, "{} has no {} here", library, facts(type).name);
}

/// `value`, for an interface that counts in 32 bits.
inline std::int32_t narrowed(std::int64_t value) {
  if (value > std::numeric_limits<std::int32_t>::max()) {
    fail(WAVEMM_UNSUPPORTED, "{} is past this library's 32-bit sizes", value);
  }
  return static_cast<std::int32_t>(value);
}

/// alpha or beta, as a value of some type.
struct Scalar {
  Scalar(harness::Type type, double real, double imaginary) {
    store(part_type(type), room.data(), real);
    if (facts(type).complex()) store(part_type(type), room.data(), imaginary, 1);
  }

  alignas(16) std::array<double, 2> room{};
};

/// A case as the arguments of a BLAS routine.
struct Gemm {
  explicit Gemm(const Case& test)
      : op_a(test.layout()[0]),
        op_b(test.layout()[1]),
        a(test.transpose_a ? test.product.a.transposed() : test.product.a),
        b(test.transpose_b ? test.product.b.transposed() : test.product.b),
        c(test.product.reads_c() || test.product.c.type != test.product.d.type ? test.product.c
                                                                               : test.product.d),
        d(test.product.d),
        m(d.rows),
        n(d.cols),
        k(test.product.a.cols),
        batches(d.batches),
        pointer_arrays(test.pointer_arrays),
        scalar_type(scalar_type_of(test.product)),
        alpha(scalar_type, test.product.alpha, test.product.alpha_imag),
        beta(scalar_type, test.product.beta, test.product.beta_imag) {}

  /// The one type of all operands and sums. Throws if there are several.
  [[nodiscard]] harness::Type only_type(const char* library) const {
    if (a.type != d.type || b.type != d.type || scalar_type != d.type) {
      fail(WAVEMM_UNSUPPORTED, "{} needs one type for A, B, D and the sums", library);
    }
    return d.type;
  }

  char op_a, op_b;             ///< 'N', 'T' or 'C'.
  harness::Matrix a, b, c, d;  ///< As stored, so `col_stride` is the leading dimension.
  std::int64_t m, n, k, batches;
  bool pointer_arrays;
  harness::Type scalar_type;
  Scalar alpha, beta;

 private:
  static harness::Type scalar_type_of(const harness::Product& product) {
    using enum harness::Type;
    const bool by_f32 =
        product.compute == tf32 || (product.compute == i32 && product.d.type != i32);
    return by_f32 ? f32 : product.compute;
  }
};

/// Picks from a library's names for no transpose, a transpose, and a conjugate one.
template <class Operation>
Operation operation_of(char letter, Operation plain, Operation transposed, Operation conjugated) {
  return letter == 'N' ? plain : letter == 'T' ? transposed : conjugated;
}

}  // namespace wavemm::bench
