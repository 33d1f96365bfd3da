// Every routine, for one instruction set's traits.
#pragma once

#include "cpu/isa/dot_kernel.hpp"
#include "cpu/isa/epilogue.hpp"
#include "cpu/isa/micro_kernel.hpp"
#include "cpu/isa/pack.hpp"

namespace wavemm::cpu {

template <class Isa, class Element>
consteval Routines routines_for() {
  using Packed = MicroKernel<Isa, typename Simd<Isa, Element>::Sum>;
  return {.lanes = Simd<Isa, Element>::kLanes,
          .panel_rows = Packed::kPanelRows,
          .panel_cols = Packed::kPanelCols,
          .pack = Packer<Isa, Element>::pack,
          .multiply_packed = Packed::multiply_packed,
          .multiply_rows = MicroKernel<Isa, Element>::multiply_rows,
          .multiply_columns = DotKernel<Isa, Element>::multiply_columns,
          .finish = finish<Isa, Element>};
}

template <class Isa>
consteval RoutinesByType instantiate() {
  return {.f32 = routines_for<Isa, float>(),
          .f64 = routines_for<Isa, double>(),
          .f16 = routines_for<Isa, F16>(),
          .bf16 = routines_for<Isa, Bf16>()};
}

}  // namespace wavemm::cpu
