// AVX-512 F, BW and VL. VNNI, BF16 and AMX are in assembly, since among this file's flags they
// would let the compiler use them anywhere.
#include <immintrin.h>

#include "cpu/isa/instantiate.hpp"
#include "cpu/isa/tile_kernel.hpp"

namespace wavemm::cpu {
namespace {

struct Avx512 : Registers<64> {
  static constexpr int kRegisters = 32;

  static Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
  static Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }
  static Words add_pairs(Words a, Words b, Words c) {
    return c + reinterpret_cast<Words>(
                   _mm512_madd_epi16(reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b)));
  }

  static Floats add_bf16_pairs(Words a, Words b, Floats c) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
    return c;
  }
  static Floats add_bf16_pairs(StoredWord a, Words b, Floats c) {
    asm("vdpbf16ps (%1,%2,4)%{1to16%}, %3, %0" : "+v"(c) : "r"(a.base), "r"(a.index), "v"(b));
    return c;
  }
  static constexpr bool kQuadsMixSigns = true;
  template <bool kSignedA>
  static Words add_quads(Words a, Words b, Words c) {
    asm("vpdpbusd %2, %1, %0" : "+v"(c) : "v"(kSignedA ? b : a), "v"(kSignedA ? a : b));
    return c;
  }
  template <bool kSignedA>
    requires kSignedA
  static Words add_quads(StoredWord a, Words b, Words c) {
    asm("vpdpbusd (%1,%2,4)%{1to16%}, %3, %0" : "+v"(c) : "r"(a.base), "r"(a.index), "v"(b));
    return c;
  }

  static Sixteen look_up(Sixteen table, Sixteen codes) {
    return reinterpret_cast<Sixteen>(
        _mm_shuffle_epi8(reinterpret_cast<__m128i>(table), reinterpret_cast<__m128i>(codes)));
  }

  static Floats look_up(Floats table, Words codes) {
    return _mm512_maskz_permutexvar_ps(first(16), reinterpret_cast<__m512i>(codes), table);
  }

  static __mmask16 first(Index count) { return static_cast<__mmask16>((1U << count) - 1); }

  static Floats load_part(const float* from, Index count) {
    return _mm512_maskz_loadu_ps(first(count), from);
  }
  static Doubles load_part(const double* from, Index count) {
    return _mm512_maskz_loadu_pd(first(count), from);
  }
  static Words load_part(const std::uint32_t* from, Index count) {
    return reinterpret_cast<Words>(_mm512_maskz_loadu_epi32(first(count), from));
  }
  static Octets load_part(const std::uint8_t* from, Index count) {
    return reinterpret_cast<Octets>(_mm_maskz_loadu_epi8(first(count), from));
  }
  static Halves load_part(const std::uint16_t* from, Index count) {
    return reinterpret_cast<Halves>(_mm256_maskz_loadu_epi16(first(count), from));
  }

  static void store_part(float* to, Floats v, Index count) {
    _mm512_mask_storeu_ps(to, first(count), v);
  }
  static void store_part(double* to, Doubles v, Index count) {
    _mm512_mask_storeu_pd(to, first(count), v);
  }
  static void store_part(std::uint32_t* to, Words v, Index count) {
    _mm512_mask_storeu_epi32(to, first(count), reinterpret_cast<__m512i>(v));
  }
  static void store_part(std::uint8_t* to, Octets v, Index count) {
    _mm_mask_storeu_epi8(to, first(count), reinterpret_cast<__m128i>(v));
  }
  static void store_part(std::uint16_t* to, Halves v, Index count) {
    _mm256_mask_storeu_epi16(to, first(count), reinterpret_cast<__m256i>(v));
  }

  // GCC 12 warns of an uninitialised value inside the unmasked forms of these.
  static Words extend(Octets bits) {
    return reinterpret_cast<Words>(
        _mm512_maskz_cvtepu8_epi32(first(16), reinterpret_cast<__m128i>(bits)));
  }
  static Words extend(Halves bits) {
    return reinterpret_cast<Words>(
        _mm512_maskz_cvtepu16_epi32(first(16), reinterpret_cast<__m256i>(bits)));
  }
  static Floats from_f16(Halves bits) {
    return _mm512_maskz_cvtph_ps(first(16), reinterpret_cast<__m256i>(bits));
  }
  static Halves to_f16(Floats v) {
    return reinterpret_cast<Halves>(_mm512_maskz_cvtps_ph(first(16), v, _MM_FROUND_TO_NEAREST_INT));
  }
};

struct Amx {
  static void begin() {
    struct alignas(64) Configuration {
      std::uint8_t palette = 1, reserved[15] = {};
      std::uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    };
    static constexpr Configuration kConfiguration;
    asm volatile("ldtilecfg %0" : : "m"(kConfiguration));
  }
  /// Spares each context switch 8 KiB, and lets the core sleep.
  static void end() { asm volatile("tilerelease"); }

  template <int Tile>
  static void zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(Tile));
  }
  template <int Tile>
  static void load(const void* from, Index stride) {
    asm volatile("tileloadd (%0,%1), %%tmm%c2" : : "r"(from), "r"(stride), "i"(Tile) : "memory");
  }
  template <int Tile>
  static void stream(const void* from, Index stride) {
    asm volatile("tileloaddt1 (%0,%1), %%tmm%c2" : : "r"(from), "r"(stride), "i"(Tile) : "memory");
  }
  template <int Tile>
  static void store(void* to, Index stride) {
    asm volatile("tilestored %%tmm%c2, (%0,%1)" : : "r"(to), "r"(stride), "i"(Tile) : "memory");
  }

  template <TileProduct kProduct, int Sums, int A, int B>
  static void add() {
#define WAVEMM_ADD_IF(product, instruction)       \
  if constexpr (kProduct == TileProduct::product) \
  asm volatile(instruction " %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(Sums), "i"(A), "i"(B))
    WAVEMM_ADD_IF(uu, "tdpbuud");
    WAVEMM_ADD_IF(us, "tdpbusd");
    WAVEMM_ADD_IF(su, "tdpbsud");
    WAVEMM_ADD_IF(ss, "tdpbssd");
    WAVEMM_ADD_IF(bf16, "tdpbf16ps");
#undef WAVEMM_ADD_IF
  }
};

}  // namespace

constinit const RoutinesByType kAvx512Routines = instantiate<Avx512>();
constinit const DotRoutines kAvx512Dots = instantiate_dots<Avx512>();
constinit const DotRoutines kAmxDots = instantiate_tiles<Avx512, Amx>();

}  // namespace wavemm::cpu
