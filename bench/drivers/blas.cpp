// Any library with the Fortran or the C interface of BLAS.
#include <cstring>

#include "bench/drivers/peer.hpp"
#include "core/formatted.hpp"

namespace wavemm::bench {
namespace {

using harness::Type;

/// 64 bits serve a little-endian library of either width.
using Size = std::int64_t;
using Bytes = std::byte*;

/// The last two are the lengths of the letters.
using FortranRoutine = void(const char*, const char*, const Size*, const Size*, const Size*,
                            const void*, Bytes, const Size*, Bytes, const Size*, const void*, Bytes,
                            const Size*, std::size_t, std::size_t);
template <class Scalar>
using CRoutine = void(int, int, int, Size, Size, Size, Scalar, Bytes, Size, Bytes, Size, Scalar,
                      Bytes, Size);

/// Calls `multiply(it, a, b, d)` for each matrix. A small product would show any more work than
/// this.
template <class Multiply>
Call for_each_matrix(const Gemm& it, Multiply multiply) {
  const auto step_of = [](const harness::Matrix& x) {
    return x.batch_stride * facts(x.type).bytes;
  };
  return [it, multiply,
          steps = std::array{step_of(it.a), step_of(it.b), step_of(it.d)}](const Addresses& at) {
    for (Size batch = 0; batch < it.batches; ++batch) {
      const auto member = [&](void* base, Size step) {
        return it.pointer_arrays ? static_cast<Bytes*>(base)[batch]
                                 : static_cast<Bytes>(base) + batch * step;
      };
      multiply(it, member(at.a, steps[0]), member(at.b, steps[1]), member(at.d, steps[2]));
    }
  };
}

Call through_fortran(const Gemm& gemm, FortranRoutine* routine) {
  return for_each_matrix(gemm, [=](const Gemm& it, Bytes a, Bytes b, Bytes d) {
    routine(&it.op_a, &it.op_b, &it.m, &it.n, &it.k, &it.alpha, a, &it.a.col_stride, b,
            &it.b.col_stride, &it.beta, d, &it.d.col_stride, 1, 1);
  });
}

/// A complex Scalar is its address.
template <class Scalar>
Call through_c(const Gemm& gemm, const SharedLibrary& library, const std::string& symbol) {
  constexpr int kColumnMajor = 102, kNoTrans = 111, kTrans = 112, kConjTrans = 113;
  const int op_a = operation_of(gemm.op_a, kNoTrans, kTrans, kConjTrans);
  const int op_b = operation_of(gemm.op_b, kNoTrans, kTrans, kConjTrans);
  auto* routine = imported<CRoutine<Scalar>>(library, symbol.c_str());
  return for_each_matrix(gemm, [=](const Gemm& it, Bytes a, Bytes b, Bytes d) {
    const auto passed = [](const void* address) {
      Scalar value;
      std::memcpy(static_cast<void*>(&value),
                  std::is_pointer_v<Scalar> ? static_cast<const void*>(&address) : address,
                  sizeof(value));
      return value;
    };
    routine(kColumnMajor, op_a, op_b, it.m, it.n, it.k, passed(&it.alpha), a, it.a.col_stride, b,
            it.b.col_stride, passed(&it.beta), d, it.d.col_stride);
  });
}

class BlasDriver final : public Driver {
 public:
  BlasDriver(const std::string& path, bool in_c)
      : in_c_(in_c),
        path_(path),
        library_(std::array{path}, "the driver " + name() + " needs a BLAS library") {
    imported<void()>(library_, symbol_for("sgemm").c_str());
  }

  [[nodiscard]] std::string name() const override { return (in_c_ ? "cblas:" : "blas:") + path_; }
  [[nodiscard]] bool works_in_place() const override { return true; }

  [[nodiscard]] std::vector<Solution> prepare(const Request& request) override {
    const Gemm it(*request.test);
    const std::string symbol = symbol_for(routine_for(it));
    if (!library_.has(symbol.c_str())) fail(WAVEMM_UNSUPPORTED, "{} has no {}", path_, symbol);
    narrowed(std::max({it.m, it.n, it.k, it.a.col_stride, it.b.col_stride, it.d.col_stride}));
    const Call call = !in_c_
                          ? through_fortran(it, imported<FortranRoutine>(library_, symbol.c_str()))
                      : it.d.type == Type::f32 ? through_c<float>(it, library_, symbol)
                      : it.d.type == Type::f64 ? through_c<double>(it, library_, symbol)
                                               : through_c<const void*>(it, library_, symbol);
    return {{formatted("{}{}", symbol, it.batches > 1 ? " for each matrix" : ""), call}};
  }

 private:
  [[nodiscard]] std::string symbol_for(const std::string& routine) const {
    return in_c_ ? "cblas_" + routine : routine + "_";
  }

  static const char* routine_for(const Gemm& it) {
    const bool from_bf16 = it.a.type == Type::bf16 && it.b.type == Type::bf16;
    if (from_bf16 && it.d.type == Type::f32 && it.scalar_type == Type::f32) return "sbgemm";
    return translated<const char*>(
        "BLAS", it.only_type("BLAS"),
        {{Type::f32, "sgemm"}, {Type::f64, "dgemm"}, {Type::c32, "cgemm"}, {Type::c64, "zgemm"}});
  }

  bool in_c_;
  std::string path_;
  SharedLibrary library_;
};

}  // namespace

std::unique_ptr<Driver> open_blas(const Venue& venue) {
  return std::make_unique<BlasDriver>(venue.argument, false);
}

std::unique_ptr<Driver> open_cblas(const Venue& venue) {
  return std::make_unique<BlasDriver>(venue.argument, true);
}

}  // namespace wavemm::bench
