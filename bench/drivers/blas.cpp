// Any library with the Fortran interface of BLAS.
#include "bench/drivers/peer.hpp"

namespace wavemm::bench {
namespace {

using harness::Type;

/// Sizes are passed by address, so 64 bits serve a little-endian library of either width. The last
/// two are the lengths of the letters.
using Size = const std::int64_t*;
using Routine = void(const char*, const char*, Size, Size, Size, const void*, const void*, Size,
                     const void*, Size, const void*, void*, Size, std::size_t, std::size_t);

void* member(void* base, const harness::Matrix& matrix, std::int64_t batch, bool listed) {
  return listed ? static_cast<void**>(base)[batch] : matrix.placed_at(base).at(0, 0, batch);
}

class BlasDriver final : public Driver {
 public:
  explicit BlasDriver(const std::string& path)
      : path_(path),
        library_(std::array{path}, "the driver blas:" + path + " needs a BLAS library") {
    imported<Routine>(library_, "sgemm_");
  }

  [[nodiscard]] std::string name() const override { return "blas:" + path_; }
  [[nodiscard]] bool works_in_place() const override { return true; }

  [[nodiscard]] std::vector<Solution> prepare(const Request& request) override {
    const Gemm it(*request.test);
    const char* symbol = symbol_for(it);
    if (!library_.has(symbol)) fail(WAVEMM_UNSUPPORTED, "{} has no {}", path_, symbol);
    narrowed(std::max({it.m, it.n, it.k, it.a.col_stride, it.b.col_stride, it.d.col_stride}));
    const auto call = [it, routine = imported<Routine>(library_, symbol)](const Addresses& at) {
      for (std::int64_t batch = 0; batch < it.batches; ++batch) {
        routine(&it.op_a, &it.op_b, &it.m, &it.n, &it.k, &it.alpha,
                member(at.a, it.a, batch, it.pointer_arrays), &it.a.col_stride,
                member(at.b, it.b, batch, it.pointer_arrays), &it.b.col_stride, &it.beta,
                member(at.d, it.d, batch, it.pointer_arrays), &it.d.col_stride, 1, 1);
      }
    };
    return {{fmt::format("{}{}", symbol, it.batches > 1 ? " for each matrix" : ""), call}};
  }

 private:
  static const char* symbol_for(const Gemm& it) {
    const bool from_bf16 = it.a.type == Type::bf16 && it.b.type == Type::bf16;
    if (from_bf16 && it.d.type == Type::f32 && it.scalar_type == Type::f32) return "sbgemm_";
    return translated<const char*>("BLAS", it.only_type("BLAS"),
                                   {{Type::f32, "sgemm_"},
                                    {Type::f64, "dgemm_"},
                                    {Type::c32, "cgemm_"},
                                    {Type::c64, "zgemm_"}});
  }

  std::string path_;
  SharedLibrary library_;
};

}  // namespace

std::unique_ptr<Driver> open_blas(const Venue& venue) {
  return std::make_unique<BlasDriver>(venue.argument);
}

}  // namespace wavemm::bench
