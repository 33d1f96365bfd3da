// A gated product as two: the first leaves the gates in f32, and the second multiplies by them.
#pragma once

#include "core/problem.hpp"

namespace wavemm {

/// The memory that a gated problem's gates take.
std::int64_t gate_bytes(const Problem& gated);

/// The second reads what the first writes to `gates`, which is aligned to 16 bytes. With no memory,
/// they serve for planning.
std::array<Problem, 2> halves_of(const Problem& gated, void* gates = nullptr);

}  // namespace wavemm
