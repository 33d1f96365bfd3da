/** @file
 * What AMD's instruction families share.
 */
#pragma once

#include "wavemm/wave/map.hpp"
#include "wavemm/wave/target.hpp"
#include "wavemm/wave/types.hpp"

namespace wavemm::wave::detail {

template <class T, int kCount>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias.
  typedef T type __attribute__((vector_size(kCount * sizeof(T))));
};
template <class T>
struct VectorOf<T, 1> {
  using type = T;
};
template <class T, int kCount>
using Vector = typename VectorOf<T, kCount>::type;

/// kCount elements of type T, as the WMMA builtins and most MFMA ones take them.
template <class T, int kCount>
using Registers = Either<kSame<T, f16>, Vector<_Float16, kCount>,
                         Either<kSame<T, bf16>, Vector<short, kCount>,
                                Either<(kBits<T> < 16), Vector<int, ceil_div(kCount* kBits<T>, 32)>,
                                       Vector<sum_t<T>, kCount>>>>;

}  // namespace wavemm::wave::detail
