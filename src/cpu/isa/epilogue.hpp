// Writes D from finished sums, where the micro-kernel cannot: D is strided or not of the sums'
// type, alpha or beta is complex, or k is split.
#pragma once

#include "cpu/isa/formats.hpp"

namespace wavemm::cpu {

template <class Isa, class Format>
class Finisher {
 public:
  static void finish(const Epilogue& epilogue, Format format) {
    const Epilogue e = epilogue;  // A copy, which stores to D cannot alias.
    const Vec alpha = Sums::scalar(e.alpha);
    const Vec beta = Sums::scalar(e.beta);
    for (Index row = 0; row < e.m; ++row) {
      for (Index col = 0; col < e.n; col += Sums::kLanes / kParts) {
        const Index count = e.n - col;
        const Vec sums = total(e, offset(e.sums, row, col), count);
        Vec value = add_imaginary(e.alpha_imag, sums, alpha * sums);
        if (e.c.data != nullptr) {
          const Vec c = format.gather(e.c.data, offset(e.c, row, col), count, e.c.col_stride);
          value = add_imaginary(e.beta_imag, c, e.parts > 0 ? Sums::fma(beta, c, value) : beta * c);
        }
        format.scatter(e.d.data, offset(e.d, row, col), value, count, e.d.col_stride);
      }
    }
  }

 private:
  using Sum = Format::Sum;
  using Sums = Simd<Isa, Sum>;
  using Vec = Sums::Vec;
  static constexpr int kParts = Format::kParts;

  WAVEMM_INLINE static Index offset(const Matrix& matrix, Index row, Index col) {
    return row * matrix.row_stride + col * matrix.col_stride;
  }

  WAVEMM_INLINE static Vec total(const Epilogue& e, Index first, Index count) {
    if constexpr (std::is_same_v<Sum, float> && kParts == 1) {
      using Integers = Simd<Isa, std::uint32_t>;
      if (e.integer_sums) return Integers::to_floats(add_parts<Integers>(e, first, count));
    }
    return add_parts<Sums>(e, first, count);
  }

  template <class Lanes>
  WAVEMM_INLINE static Lanes::Vec add_parts(const Epilogue& e, Index first, Index count) {
    const auto* sums = static_cast<const Lanes::Sum*>(e.sums.data);
    typename Lanes::Vec value{};
    for (Index part = 0; part < e.parts; ++part) {
      value += Lanes::gather(sums + kParts * (first + part * e.part_stride), kParts * count);
    }
    return value;
  }

  /// rest + imag * i * v. A real factor adds nothing, where 0 times an infinity would add NaN.
  WAVEMM_INLINE static Vec add_imaginary(double imag, Vec v, Vec rest) {
    if constexpr (kParts == 2) {
      if (imag != 0) return Sums::fma(Sums::scalar(imag), Format::times_i(v), rest);
    }
    return rest;
  }
};

}  // namespace wavemm::cpu
