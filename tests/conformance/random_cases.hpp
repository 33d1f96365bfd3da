// The one generator of random problems and plans. A number gives the same on every machine.
#pragma once

#include <string>

#include "tests/conformance/case.hpp"
#include "tests/conformance/dice.hpp"

namespace wavemm::conformance {

/// One of families(), which need few kernels, at any size and strides.
Case random_plain_case(Dice& dice, std::int64_t largest);

/// Any types, orders, arithmetic and fused steps too. Those come from `kind` alone, so cases that
/// share it share most of their kernels.
Case random_case(Dice kind, Dice& dice, std::int64_t largest);

/// The plan with one or two numbers changed, which may make it invalid.
std::string mutated(const std::string& plan, Dice& dice);

}  // namespace wavemm::conformance
