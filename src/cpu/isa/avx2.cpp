// AVX2, FMA and F16C.
#include <immintrin.h>

#include "cpu/isa/instantiate.hpp"

namespace wavemm::cpu {
namespace {

struct Avx2 : Registers<32> {
  static constexpr int kRegisters = 16;

  static Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
  static Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
  static Words add_pairs(Words a, Words b, Words c) {
    return c + reinterpret_cast<Words>(
                   _mm256_madd_epi16(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b)));
  }

  static Sixteen look_up(Sixteen table, Sixteen codes) {
    return reinterpret_cast<Sixteen>(
        _mm_shuffle_epi8(reinterpret_cast<__m128i>(table), reinterpret_cast<__m128i>(codes)));
  }

  static __m256i first_words(Index count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }

  static Floats load_part(const float* from, Index count) {
    return _mm256_maskload_ps(from, first_words(count));
  }
  static Doubles load_part(const double* from, Index count) {
    return _mm256_maskload_pd(from, first_words(2 * count));
  }
  static Words load_part(const std::uint32_t* from, Index count) {
    return reinterpret_cast<Words>(load_part(reinterpret_cast<const float*>(from), count));
  }
  template <class Narrow>
  static Vector<Narrow, 8> load_part(const Narrow* from, Index count) {
    return LaneByLane<Avx2, 8>::load(from, count);
  }

  static void store_part(float* to, Floats v, Index count) {
    _mm256_maskstore_ps(to, first_words(count), v);
  }
  static void store_part(double* to, Doubles v, Index count) {
    _mm256_maskstore_pd(to, first_words(2 * count), v);
  }
  static void store_part(std::uint32_t* to, Words v, Index count) {
    store_part(reinterpret_cast<float*>(to), reinterpret_cast<Floats>(v), count);
  }
  template <class Narrow>
  static void store_part(Narrow* to, Vector<Narrow, 8> v, Index count) {
    LaneByLane<Avx2, 8>::store(to, v, count);
  }

  static Words extend(Octets bits) {
    return reinterpret_cast<Words>(
        _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(reinterpret_cast<std::int64_t>(bits))));
  }
  static Words extend(Halves bits) {
    return reinterpret_cast<Words>(_mm256_cvtepu16_epi32(reinterpret_cast<__m128i>(bits)));
  }
  static Floats from_f16(Halves bits) { return _mm256_cvtph_ps(reinterpret_cast<__m128i>(bits)); }
  static Halves to_f16(Floats v) {
    return reinterpret_cast<Halves>(_mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
  }
};

}  // namespace

constinit const RoutinesByType kAvx2Routines = instantiate<Avx2>();

}  // namespace wavemm::cpu
