#pragma once

#include <type_traits>

namespace wavemm {

template <class T>
constexpr bool kPointsToScalar = std::is_pointer_v<T> && std::is_scalar_v<std::remove_pointer_t<T>>;

/// Both pass in a general register and have the same width, as has a scalar that both point to.
template <class Ours, class Theirs>
constexpr bool same_value() {
  // NOLINTBEGIN(bugprone-sizeof-expression)
  if constexpr (kPointsToScalar<Ours> && kPointsToScalar<Theirs>) {
    using OurTarget = std::remove_pointer_t<Ours>;
    using TheirTarget = std::remove_pointer_t<Theirs>;
    return sizeof(OurTarget) == sizeof(TheirTarget);
  }
  return sizeof(Ours) == sizeof(Theirs) && std::is_scalar_v<Theirs> &&
         !std::is_floating_point_v<Theirs>;
  // NOLINTEND(bugprone-sizeof-expression)
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool same_calls(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
  return same_value<OurResult, TheirResult>() && (same_value<Ours, Theirs>() && ...);
}

}  // namespace wavemm

// NOLINTBEGIN(bugprone-macro-parentheses): a type.
/// For a row of one of the library's tables of calls.
#define WAVEMM_EXPECT_CALL(name, parameters, symbol) \
  EXPECT_TRUE(same_calls(std::add_pointer_t<int parameters>{}, decltype(&(symbol)){})) << #symbol;
// NOLINTEND(bugprone-macro-parentheses)
