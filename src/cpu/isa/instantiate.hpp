// Every routine, for one instruction set's traits.
#pragma once

#include "cpu/isa/dot_kernel.hpp"
#include "cpu/isa/epilogue.hpp"
#include "cpu/isa/micro_kernel.hpp"
#include "cpu/isa/pack.hpp"

namespace wavemm::cpu {

/// Restates a block in the lanes that its packed operands have.
template <class Isa, class Sum, int Parts>
void multiply_lanes(const Block& block) {
  Block lanes = block;
  lanes.k = Parts == 2 ? 2 * block.k : block.k - block.k / 2;
  lanes.n *= Parts;
  lanes.a = {block.a.data, Parts * block.a.row_stride, 1};
  lanes.b.row_stride *= Parts;
  lanes.c.row_stride *= Parts;
  lanes.d.row_stride *= Parts;
  lanes.b_panel_stride *= Parts;
  MicroKernel<Isa, Sum>::multiply_packed(lanes);
}

/// For a type whose B is always packed, and whose products are summed in lanes of Sum.
template <class Isa, class Sum, auto Format>
consteval Routines packed_routines() {
  constexpr int kParts = decltype(Format)::kParts;
  using Packed = MicroKernel<Isa, Sum>;
  Routines routines{.lanes = Simd<Isa, Sum>::kLanes / kParts,
                    .panel_rows = Packed::kPanelRows,
                    .panel_cols = Packed::kPanelCols / kParts,
                    .pack = [](const Packing& packing) { pack<Isa>(packing, Format); },
                    .multiply_packed = Packed::multiply_packed,
                    .finish =
                        [](const Epilogue& epilogue) {
                          Finisher<Isa, std::remove_const_t<decltype(Format)>>::finish(epilogue,
                                                                                       Format);
                        }};
  if constexpr (kParts == 2 || std::is_integral_v<Sum>) {
    routines.multiply_packed = multiply_lanes<Isa, Sum, kParts>;
  }
  return routines;
}

template <class Isa, class Element>
consteval Routines plain_routines() {
  Routines routines =
      packed_routines<Isa, typename Simd<Isa, Element>::Sum, Plain<Isa, Element>{}>();
  routines.multiply_rows = MicroKernel<Isa, Element>::multiply_rows;
  routines.multiply_columns = DotKernel<Isa, Element>::multiply_columns;
  return routines;
}

template <class Isa>
consteval RoutinesByType instantiate() {
  using Word = std::uint32_t;
  return {{plain_routines<Isa, float>(),
           plain_routines<Isa, double>(),
           plain_routines<Isa, F16>(),
           plain_routines<Isa, Bf16>(),
           packed_routines<Isa, float, Fp8<Isa>{&kE4m3Codec}>(),
           packed_routines<Isa, float, Fp8<Isa>{&kE5m2Codec}>(),
           packed_routines<Isa, Word, SmallIntegers<Isa>{.bits = 8, .sign = 0x80}>(),
           packed_routines<Isa, Word, SmallIntegers<Isa>{.bits = 8, .sign = 0}>(),
           packed_routines<Isa, Word, SmallIntegers<Isa>{.bits = 4, .sign = 0x8}>(),
           {.finish = [](const Epilogue& e) { Finisher<Isa, Plain<Isa, Word>>::finish(e, {}); }},
           packed_routines<Isa, float, Complex<Isa, float>{}>(),
           packed_routines<Isa, double, Complex<Isa, double>{}>()}};
}

}  // namespace wavemm::cpu
