// Element types, by the names that the host gives them.
#pragma once

#include "kernels/common.hpp"
#include "wavemm/wave/types.hpp"

namespace wavemm::kernels {

using f32 = float;
using f64 = double;
using wave::bf16, wave::f16;

using wave::convert, wave::sum_t;
using wave::detail::bit_cast, wave::detail::Either, wave::detail::kSame;
using wave::detail::load_aligned, wave::detail::Raw, wave::detail::store_aligned;

/// Neighbours in a row, which move 16 bytes at a time from and to addresses aligned for that.
template <class T, int kCount>
struct Run {
  static constexpr int kPerPiece = 16 / sizeof(T);
  static_assert(kCount % kPerPiece == 0);

  T elements[kCount];

  WAVEMM_DEVICE void load_piece(int first, const T* source) {
    wave::detail::write(elements + first, load_aligned<Raw<16>>(source));
  }
  WAVEMM_DEVICE void load(const T* source) {
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; i += kPerPiece) load_piece(i, source + i);
  }
  WAVEMM_DEVICE void store(T* target) const {
    WAVEMM_UNROLL
    for (int i = 0; i < kCount; i += kPerPiece) {
      const auto piece = wave::detail::read<Raw<16>>(elements + i);
#ifdef __CUDA_ARCH__
      // NVIDIA's compiler splits some plain stores of 16 bytes into four.
      asm volatile("st.v4.b32 [%0], {%1,%2,%3,%4};" ::"l"(target + i), "r"(piece.words[0]),
                   "r"(piece.words[1]), "r"(piece.words[2]), "r"(piece.words[3])
                   : "memory");
#else
      store_aligned(target + i, piece);
#endif
    }
  }
};

}  // namespace wavemm::kernels
