// Every routine, for one instruction set's traits.
#pragma once

#include "cpu/isa/complex_kernel.hpp"
#include "cpu/isa/dot_kernel.hpp"
#include "cpu/isa/epilogue.hpp"
#include "cpu/isa/groups.hpp"
#include "cpu/isa/micro_kernel.hpp"
#include "cpu/isa/weight_dots.hpp"

namespace wavemm::cpu {

template <class Isa, auto Format>
void finish(const Epilogue& epilogue) {
  Finisher<Isa, std::remove_const_t<decltype(Format)>>::finish(epilogue, Format);
}

/// For a packed B whose products are summed in lanes of Sum.
template <class Isa, class Sum, auto Format>
consteval Routines packed_routines() {
  using Type = std::remove_const_t<decltype(Format)>;
  using Packed = MicroKernel<Isa, Sum>;
  return {.lanes = Simd<Isa, Sum>::kLanes / Type::kParts,
          .panel_rows = Packed::kPanelRows,
          .panel_cols = Packed::kPanelCols / Type::kParts,
          .pack = [](const Packing& packing) { Packer<Isa, Type>::pack(packing, Format); },
          .multiply_packed = Packed::multiply_packed,
          .finish = finish<Isa, Format>};
}

template <class Isa, class Element>
consteval Routines plain_routines() {
  Routines routines =
      packed_routines<Isa, typename Simd<Isa, Element>::Sum, Plain<Isa, Element>{}>();
  routines.multiply_rows = MicroKernel<Isa, Element>::multiply_rows;
  routines.multiply_columns = DotKernel<Isa, Element>::multiply_columns;
  if constexpr (std::is_enum_v<Element>) {
    routines.dequantize = Dequantizer<Isa, Element>::dequantize;
    routines.multiply_weights = WeightDots<Isa, Element>::multiply;
  }
  return routines;
}

template <class Isa, class Real>
consteval Routines complex_routines() {
  Routines routines = packed_routines<Isa, Real, Complex<Isa, Real>{}>();
  routines.multiply_packed = [](const Block& block) {
    Block real = block;
    real.k *= 2;
    real.n *= 2;
    real.a = {block.a.data, 2 * block.a.row_stride, 1};
    real.b.row_stride *= 2;
    real.c.row_stride *= 2;
    real.d.row_stride *= 2;
    real.b_panel_stride *= 2;
    MicroKernel<Isa, Real>::multiply_packed(real);
  };
  routines.multiply_rows = ComplexKernel<Isa, Real>::multiply_rows;
  routines.multiply_columns = ComplexKernel<Isa, Real>::multiply_columns;
  return routines;
}

template <class Isa, class Dot>
void multiply_groups(const Block& block) {
  MicroKernel<Isa, typename Dot::Sum, Dot>::multiply_packed(in_groups<Dot>(block));
}

template <class Isa, class Dot>
consteval Routines grouped_routines(void (*finish)(const Epilogue&) = nullptr) {
  using Packed = MicroKernel<Isa, typename Dot::Sum, Dot>;
  return {.lanes = Isa::kBytes / 4,
          .panel_rows = Packed::kPanelRows,
          .panel_cols = Packed::kPanelCols,
          .pack = pack_groups<Isa, Dot>,
          .multiply_packed = multiply_groups<Isa, Dot>,
          .finish = finish,
          .group = Dot::kGroup};
}

template <class Isa>
consteval RoutinesByType instantiate() {
  using Integers = SmallIntegers<Isa>;
  return {{plain_routines<Isa, float>(),
           plain_routines<Isa, double>(),
           plain_routines<Isa, F16>(),
           plain_routines<Isa, Bf16>(),
           packed_routines<Isa, float, Fp8<Isa>{&kE4m3Codec}>(),
           packed_routines<Isa, float, Fp8<Isa>{&kE5m2Codec}>(),
           grouped_routines<Isa, PairDot<Isa>>(finish<Isa, Integers{.bits = 8, .sign = 0x80}>),
           grouped_routines<Isa, PairDot<Isa>>(finish<Isa, Integers{.bits = 8, .sign = 0}>),
           grouped_routines<Isa, PairDot<Isa>>(),
           {.finish = finish<Isa, Plain<Isa, std::uint32_t>{}>},
           complex_routines<Isa, float>(),
           complex_routines<Isa, double>()}};
}

template <class Isa>
consteval DotRoutines instantiate_dots() {
  Routines bytes = grouped_routines<Isa, ByteDot<Isa, true>>();
  bytes.multiply_packed = [](const Block& block) {
    block.factors.signed_a ? multiply_groups<Isa, ByteDot<Isa, true>>(block)
                           : multiply_groups<Isa, ByteDot<Isa, false>>(block);
  };
  return {grouped_routines<Isa, Bf16Dot<Isa>>(), bytes};
}

}  // namespace wavemm::cpu
