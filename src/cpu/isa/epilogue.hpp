// Writes D from finished sums, where the micro-kernel cannot: D is strided or not of the sums'
// type, alpha or beta is complex, or k is split.
#pragma once

#include "cpu/isa/formats.hpp"

namespace wavemm::cpu {

template <class Isa, class Format>
class Finisher {
 public:
  static void finish(const Epilogue& epilogue, Format format) {
    Epilogue e = epilogue;  // A copy, which stores to D cannot alias.
    // Gathering sums from scratch costs less than scattering them over far rows of D.
    if (kParts == 1 && e.d.row_stride == 1 && e.d.col_stride != 1 && e.m >= Sums::kLanes)
      transpose(e);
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

  WAVEMM_INLINE static void transpose(Epilogue& e) {
    const auto turned = [](const Matrix& x) { return Matrix{x.data, x.col_stride, x.row_stride}; };
    const Index m = e.m;
    e.m = e.n;
    e.n = m;
    e.sums = turned(e.sums);
    e.c = turned(e.c);
    e.d = turned(e.d);
  }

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
      value += Lanes::gather(sums + kParts * (first + part * e.part_stride), kParts * count,
                             kParts == 1 ? e.sums.col_stride : 1);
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
