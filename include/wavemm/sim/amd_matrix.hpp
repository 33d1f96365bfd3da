/** @file
 * Stand-ins for Clang's WMMA and MFMA builtins: those that the target has. Included by device.hpp.
 */
#pragma once

namespace wavemm::sim::detail {

template <class T, int kCount>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef T Type __attribute__((vector_size(sizeof(T) * kCount)));
};

template <class T>
struct VectorOf<T, 1> {
  using Type = T;
};

template <class Operand, class Accumulator>
WAVEMM_SIM_UNCHECKED Accumulator multiply(MatrixInstruction instruction, Operand a, Operand b,
                                          Accumulator c, Line line) {
  wavemm_sim_amd_matrix(instruction, &a, &b, &c, line);
  return c;
}

}  // namespace wavemm::sim::detail

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)

#define WAVEMM_SIM_V(T, count) ::wavemm::sim::detail::VectorOf<T, count>::Type
#define WAVEMM_SIM_BODY(size, k, A, B, C, flags)                                                  \
  {                                                                                               \
    using namespace ::wavemm::sim::detail;                                                        \
    using E = Element;                                                                            \
    return multiply({size, size, k, A, B, C, static_cast<unsigned short>(flags)}, a, b, c, line); \
  }

#define WAVEMM_SIM_WMMA(name, A, B, C, In, Sum)                               \
  inline Sum __builtin_amdgcn_wmma_##name(In a, In b, Sum c, WAVEMM_SIM_LINE) \
      WAVEMM_SIM_BODY(16, 16, E::A, E::B, E::C, 0)

#define WAVEMM_SIM_WMMA_HALF(name, T, flags, In, Sum)                                     \
  inline Sum __builtin_amdgcn_wmma_##name(In a, In b, Sum c, bool opsel, WAVEMM_SIM_LINE) \
      WAVEMM_SIM_BODY(16, 16, E::T, E::T, E::T, flags | (opsel ? kHighHalf : 0))

#define WAVEMM_SIM_WMMA_INT(name, k, bits, In, Sum)                                        \
  inline Sum __builtin_amdgcn_wmma_##name(bool a_signed, In a, bool b_signed, In b, Sum c, \
                                          bool clamp, WAVEMM_SIM_LINE)                     \
      WAVEMM_SIM_BODY(16, k, a_signed ? E::i##bits : E::u##bits,                           \
                      b_signed ? E::i##bits : E::u##bits, E::i32, clamp ? kClamp : 0)

#define WAVEMM_SIM_MFMA(C, Sum, size, k, suffix, A, B, In)                                \
  inline WAVEMM_SIM_V(Sum, size* size / 64)                                               \
      __builtin_amdgcn_mfma_##C##_##size##x##size##x##k##suffix(                          \
          In a, In b, WAVEMM_SIM_V(Sum, size* size / 64) c, int cbsz, int abid, int blgp, \
          WAVEMM_SIM_LINE)                                                                \
          WAVEMM_SIM_BODY(size, k, E::A, E::B, E::C, (cbsz | abid | blgp) != 0 ? kBroadcast : 0)

// Each family below has `n` sums in a lane.
// clang-format off
#define WAVEMM_SIM_RDNA3(w, n)                                                                     \
  WAVEMM_SIM_WMMA(f32_16x16x16_f16_##w, f16, f16, f32,                                             \
                  WAVEMM_SIM_V(_Float16, 16), WAVEMM_SIM_V(float, n))                              \
  WAVEMM_SIM_WMMA(f32_16x16x16_bf16_##w, bf16, bf16, f32,                                          \
                  WAVEMM_SIM_V(short, 16), WAVEMM_SIM_V(float, n))                                 \
  WAVEMM_SIM_WMMA_HALF(f16_16x16x16_f16_##w, f16, 0,                                               \
                       WAVEMM_SIM_V(_Float16, 16), WAVEMM_SIM_V(_Float16, 2 * n))                  \
  WAVEMM_SIM_WMMA_HALF(f16_16x16x16_f16_tied_##w, f16, kTied,                                      \
                       WAVEMM_SIM_V(_Float16, 16), WAVEMM_SIM_V(_Float16, 2 * n))                  \
  WAVEMM_SIM_WMMA_HALF(bf16_16x16x16_bf16_##w, bf16, 0,                                            \
                       WAVEMM_SIM_V(short, 16), WAVEMM_SIM_V(short, 2 * n))                        \
  WAVEMM_SIM_WMMA_HALF(bf16_16x16x16_bf16_tied_##w, bf16, kTied,                                   \
                       WAVEMM_SIM_V(short, 16), WAVEMM_SIM_V(short, 2 * n))                        \
  WAVEMM_SIM_WMMA_INT(i32_16x16x16_iu8_##w, 16, 8, WAVEMM_SIM_V(int, 4), WAVEMM_SIM_V(int, n))     \
  WAVEMM_SIM_WMMA_INT(i32_16x16x16_iu4_##w, 16, 4, WAVEMM_SIM_V(int, 2), WAVEMM_SIM_V(int, n))

#define WAVEMM_SIM_RDNA4_FP8(name, A, B, n)                                                        \
  WAVEMM_SIM_WMMA(f32_16x16x16_##name, A, B, f32, WAVEMM_SIM_V(int, n / 4), WAVEMM_SIM_V(float, n))

#define WAVEMM_SIM_RDNA4(w, n)                                                                     \
  WAVEMM_SIM_WMMA(f32_16x16x16_f16_##w, f16, f16, f32,                                             \
                  WAVEMM_SIM_V(_Float16, n), WAVEMM_SIM_V(float, n))                               \
  WAVEMM_SIM_WMMA(f32_16x16x16_bf16_##w, bf16, bf16, f32,                                          \
                  WAVEMM_SIM_V(short, n), WAVEMM_SIM_V(float, n))                                  \
  WAVEMM_SIM_WMMA(f16_16x16x16_f16_##w, f16, f16, f16,                                             \
                  WAVEMM_SIM_V(_Float16, n), WAVEMM_SIM_V(_Float16, n))                            \
  WAVEMM_SIM_WMMA(bf16_16x16x16_bf16_##w, bf16, bf16, bf16,                                        \
                  WAVEMM_SIM_V(short, n), WAVEMM_SIM_V(short, n))                                  \
  WAVEMM_SIM_WMMA_INT(i32_16x16x16_iu8_##w, 16, 8, WAVEMM_SIM_V(int, n / 4), WAVEMM_SIM_V(int, n)) \
  WAVEMM_SIM_WMMA_INT(i32_16x16x16_iu4_##w, 16, 4, int, WAVEMM_SIM_V(int, n))                      \
  WAVEMM_SIM_WMMA_INT(i32_16x16x32_iu4_##w, 32, 4, WAVEMM_SIM_V(int, n / 4), WAVEMM_SIM_V(int, n)) \
  WAVEMM_SIM_RDNA4_FP8(fp8_fp8_##w, e4m3, e4m3, n)                                                 \
  WAVEMM_SIM_RDNA4_FP8(fp8_bf8_##w, e4m3, e5m2, n)                                                 \
  WAVEMM_SIM_RDNA4_FP8(bf8_fp8_##w, e5m2, e4m3, n)                                                 \
  WAVEMM_SIM_RDNA4_FP8(bf8_bf8_##w, e5m2, e5m2, n)

#define WAVEMM_SIM_CDNA_FP8(size, k, Fp8, Bf8)                     \
  WAVEMM_SIM_MFMA(f32, float, size, k, _fp8_fp8, Fp8, Fp8, long)   \
  WAVEMM_SIM_MFMA(f32, float, size, k, _fp8_bf8, Fp8, Bf8, long)   \
  WAVEMM_SIM_MFMA(f32, float, size, k, _bf8_fp8, Bf8, Fp8, long)   \
  WAVEMM_SIM_MFMA(f32, float, size, k, _bf8_bf8, Bf8, Bf8, long)

#if WAVEMM_RDNA3 && WAVEMM_WAVE_SIZE == 32
WAVEMM_SIM_RDNA3(w32, 8)
#elif WAVEMM_RDNA3
WAVEMM_SIM_RDNA3(w64, 4)
#elif WAVEMM_RDNA4 && WAVEMM_WAVE_SIZE == 32
WAVEMM_SIM_RDNA4(w32_gfx12, 8)
#elif WAVEMM_RDNA4
WAVEMM_SIM_RDNA4(w64_gfx12, 4)
#endif

#if WAVEMM_CDNA
WAVEMM_SIM_MFMA(f32, float, 16, 4, f32, f32, f32, float)
WAVEMM_SIM_MFMA(f32, float, 32, 2, f32, f32, f32, float)
WAVEMM_SIM_MFMA(f32, float, 16, 16, f16, f16, f16, WAVEMM_SIM_V(_Float16, 4))
WAVEMM_SIM_MFMA(f32, float, 32, 8, f16, f16, f16, WAVEMM_SIM_V(_Float16, 4))
#endif

#if WAVEMM_GFX == 0x908 || WAVEMM_GFX == 0x90a
WAVEMM_SIM_MFMA(f32, float, 16, 8, bf16, bf16, bf16, WAVEMM_SIM_V(short, 2))
WAVEMM_SIM_MFMA(f32, float, 32, 4, bf16, bf16, bf16, WAVEMM_SIM_V(short, 2))
WAVEMM_SIM_MFMA(i32, int, 16, 16, i8, i8, i8, int)
WAVEMM_SIM_MFMA(i32, int, 32, 8, i8, i8, i8, int)
#endif

#if WAVEMM_CDNA && WAVEMM_GFX >= 0x90a
WAVEMM_SIM_MFMA(f32, float, 16, 16, bf16_1k, bf16, bf16, WAVEMM_SIM_V(short, 4))
WAVEMM_SIM_MFMA(f32, float, 32, 8, bf16_1k, bf16, bf16, WAVEMM_SIM_V(short, 4))
WAVEMM_SIM_MFMA(f64, double, 16, 4, f64, f64, f64, double)
#endif

#if WAVEMM_CDNA && WAVEMM_GFX >= 0x942
WAVEMM_SIM_MFMA(i32, int, 16, 32, _i8, i8, i8, long)
WAVEMM_SIM_MFMA(i32, int, 32, 16, _i8, i8, i8, long)
#endif

#if WAVEMM_GFX == 0x942
WAVEMM_SIM_MFMA(f32, float, 16, 8, _xf32, tf32, tf32, WAVEMM_SIM_V(float, 2))
WAVEMM_SIM_MFMA(f32, float, 32, 4, _xf32, tf32, tf32, WAVEMM_SIM_V(float, 2))
WAVEMM_SIM_CDNA_FP8(16, 32, e4m3_fnuz, e5m2_fnuz)
WAVEMM_SIM_CDNA_FP8(32, 16, e4m3_fnuz, e5m2_fnuz)
#elif WAVEMM_GFX == 0x950
WAVEMM_SIM_CDNA_FP8(16, 32, e4m3, e5m2)
WAVEMM_SIM_CDNA_FP8(32, 16, e4m3, e5m2)
WAVEMM_SIM_MFMA(f32, float, 16, 32, _f16, f16, f16, WAVEMM_SIM_V(_Float16, 8))
WAVEMM_SIM_MFMA(f32, float, 32, 16, _f16, f16, f16, WAVEMM_SIM_V(_Float16, 8))
WAVEMM_SIM_MFMA(f32, float, 16, 32, _bf16, bf16, bf16, WAVEMM_SIM_V(wavemm::sim::Bf16Bits, 8))
WAVEMM_SIM_MFMA(f32, float, 32, 16, _bf16, bf16, bf16, WAVEMM_SIM_V(wavemm::sim::Bf16Bits, 8))
WAVEMM_SIM_MFMA(i32, int, 16, 64, _i8, i8, i8, WAVEMM_SIM_V(int, 4))
WAVEMM_SIM_MFMA(i32, int, 32, 32, _i8, i8, i8, WAVEMM_SIM_V(int, 4))
#endif
// clang-format on

// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)
