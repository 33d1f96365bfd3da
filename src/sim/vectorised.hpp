#pragma once

#include <type_traits>

namespace wavemm::sim {

template <auto kFunction, class... Args>
[[gnu::noinline]] void call_portably(Args... args) {
  kFunction(args...);
}

#ifdef __x86_64__
// Clang flattens only one level, so a loop that lies deeper needs always_inline.
template <auto kFunction, class... Args>
[[gnu::target("avx2,fma"), gnu::flatten, gnu::noinline]] void call_with_avx2(Args... args) {
  kFunction(args...);
}
#endif

/// Calls the copy of a function that suits this processor. The call is never inlined.
template <auto kFunction, class... Args>
void call_vectorised(Args... args) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return call_with_avx2<kFunction>(args...);
#endif
  call_portably<kFunction>(args...);
}

/// Calls `use` with `value` as a constant, which must be one of those listed.
template <int kFirst, int... kOthers>
void with_constant(int value, const auto& use) {
  if constexpr (sizeof...(kOthers) > 0) {
    if (value != kFirst) return with_constant<kOthers...>(value, use);
  }
  use(std::integral_constant<int, kFirst>());
}

}  // namespace wavemm::sim
