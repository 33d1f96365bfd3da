// A problem's fusion, as kernels/fusion.hpp takes it.
#pragma once

#include "core/problem.hpp"
#include "kernels/fusion.hpp"

namespace wavemm {

kernels::Rounding rounding_to(Type type);

/// Those of its epilogue. Scales that change along k are not among them, nor are a gated problem's
/// gates.
kernels::Steps steps_of(const Problem& problem);

kernels::Fusion fusion_arguments(const Problem& problem);
kernels::Dequantizer dequantizer_of(const Problem& problem);

}  // namespace wavemm
