// Writes D from finished sums, where the micro-kernel cannot: D is 16-bit or strided, or k is
// split.
#pragma once

#include "cpu/isa/simd.hpp"

namespace wavemm::cpu {

template <class Isa, class Element>
void finish(const Epilogue& epilogue) {
  using Out = Simd<Isa, Element>;
  using Sum = Out::Sum;
  using Sums = Simd<Isa, Sum>;
  const Epilogue e = epilogue;  // A copy, which stores to D cannot alias.
  const auto alpha = Out::broadcast(static_cast<Sum>(e.alpha));
  const auto beta = Out::broadcast(static_cast<Sum>(e.beta));
  for (Index row = 0; row < e.m; ++row) {
    for (Index col = 0; col < e.n; col += Out::kLanes) {
      const Index count = e.n - col;
      typename Out::Vec value{};
      for (Index part = 0; part < e.parts; ++part) {
        value += Sums::gather(Sums::at(e.sums, row, col) + part * e.part_stride, count);
      }
      value *= alpha;
      if (e.c.data != nullptr) {
        const auto c = Out::gather(Out::at(e.c, row, col), count, e.c.col_stride);
        value = e.parts > 0 ? Isa::fma(beta, c, value) : beta * c;
      }
      Out::scatter(Out::at(e.d, row, col), value, count, e.d.col_stride);
    }
  }
}

}  // namespace wavemm::cpu
