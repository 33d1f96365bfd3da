/** @file
 * mma.sync on sm_80 and later. isa/select.hpp says what a family of instructions provides.
 *
 * The instructions are 16x8, and an atom is two of them side by side. That makes A and B alike, and
 * each what one ldmatrix loads.
 */
#pragma once

#include "wavemm/wave/map.hpp"
#include "wavemm/wave/target.hpp"
#include "wavemm/wave/types.hpp"

namespace wavemm::wave::detail {

#if WAVEMM_SIMULATED
#define WAVEMM_PTX(opcode, ...) sim::mma_sync(opcode, d, a, b, d)
#else
#define WAVEMM_PTX(opcode, ...) asm volatile(opcode __VA_ARGS__)
#endif

#define WAVEMM_MMA(shape, types, kind)                                                          \
  WAVEMM_PTX("mma.sync.aligned." shape ".row.col" types,                                        \
             " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" : kind(d[0]), kind(d[1]), \
             kind(d[2]), kind(d[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]),    \
             "r"(b[1]))

// For A and B of either of two types, X and Y.
#define WAVEMM_MMA_MIXED(X, before, x, y, after, kind)                                       \
  if constexpr (kSame<A, X> && kSame<B, X>) WAVEMM_MMA("m16n8k32", before x x after, kind);  \
  if constexpr (kSame<A, X> && !kSame<B, X>) WAVEMM_MMA("m16n8k32", before x y after, kind); \
  if constexpr (!kSame<A, X> && kSame<B, X>) WAVEMM_MMA("m16n8k32", before y x after, kind); \
  if constexpr (!kSame<A, X> && !kSame<B, X>) WAVEMM_MMA("m16n8k32", before y y after, kind)

template <int kSm>
struct Nvidia {
  static constexpr int kLargestSide = 16;
  static constexpr int kPieces = 2;
  static constexpr bool kClamps = true, kOneLinePerLane = false;
  template <class T>
  static constexpr bool kTakes =
      kOneOf<T, f16, bf16, tf32, double, i8, u8> || (kSm >= 89 && kIsOcp<T>);
  template <class T>
  static constexpr bool kSumsIn = kSame<T, f16>;

  /// A lane has four runs along k, each a register long. For f64 they are two elements, from two
  /// instructions, so that they load as 16 bytes.
  template <class T>
  static constexpr int kRun = kSame<T, double> ? 2 : 32 / kBits<T>;
  template <class T>
  static constexpr int kRuns = kSame<T, double> ? 2 : 4;

  template <class T, int kSide, bool kIsB>
  struct Operand : AtomShape<16, 2 * kRuns<T> * kRun<T>, 32, kRuns<T> * kRun<T>> {
    WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int slot) {
      const int run = slot / kRun<T>;
      const bool k_first = kIsB && kRuns<T> == 4;
      return {lane / 4 + 8 * (k_first ? run / 2 : run % 2),
              (lane % 4 + 4 * (k_first ? run % 2 : run / 2)) * kRun<T> + slot % kRun<T>};
    }
  };

  template <bool kDouble, int kSide>
  struct Sums : AtomShape<16, 16, 32, 8> {
    WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int slot) {
      return {lane / 4 + slot / 2 % 2 * 8, lane % 4 * 2 + slot % 2 + slot / 4 * 8};
    }
  };

  template <class A, class B, class Sum, int kSide, bool kClamp>
  WAVEMM_DEVICE static void issue(void* sums, const void* a_slots, const void* b_slots) {
    using Word = Either<kSame<A, double>, double, u32>;
    using SumWord = Either<kIsHalf<Sum>, u32, Sum>;
    const auto a = read<Words<Word, 4>>(a_slots);
    const auto b = read<Words<Word, 2>>(b_slots);
    auto d = read<Words<SumWord, kIsHalf<Sum> ? 2 : 4>>(sums);
    multiply<A, B, kClamp>(d.words, a.words, b.words);
    write(sums, d);
  }

 private:
  template <class Word, int kCount>
  struct Words {
    Word words[kCount];
  };

  // NOLINTBEGIN(bugprone-branch-clone,readability-non-const-parameter): they cannot read assembly.
  template <class A, class B, bool kClamp>
  WAVEMM_DEVICE static void multiply(float* d, const u32* a, const u32* b) {
    if constexpr (kSame<A, f16>) WAVEMM_MMA("m16n8k16", ".f32.f16.f16.f32", "+f");
    if constexpr (kSame<A, bf16>) WAVEMM_MMA("m16n8k16", ".f32.bf16.bf16.f32", "+f");
    if constexpr (kSame<A, tf32>) WAVEMM_MMA("m16n8k8", ".f32.tf32.tf32.f32", "+f");
    if constexpr (kIsOcp<A>) {
      WAVEMM_MMA_MIXED(e4m3, ".f32", ".e4m3", ".e5m2", ".f32", "+f");
    }
  }

  template <class A, class B, bool kClamp>
  WAVEMM_DEVICE static void multiply(int* d, const u32* a, const u32* b) {
    if constexpr (kClamp) {
      WAVEMM_MMA_MIXED(i8, ".satfinite.s32", ".s8", ".u8", ".s32", "+r");
    } else {
      WAVEMM_MMA_MIXED(i8, ".s32", ".s8", ".u8", ".s32", "+r");
    }
  }

  template <class A, class B, bool kClamp>
  WAVEMM_DEVICE static void multiply(u32* d, const u32* a, const u32* b) {
    WAVEMM_PTX("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16",
               " {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};" : "+r"(d[0]), "+r"(d[1]) : "r"(a[0]),
               "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  }

  template <class A, class B, bool kClamp>
  WAVEMM_DEVICE static void multiply(double* sums, const double* a_slots, const double* b_slots) {
    if constexpr (kSm >= 90) {
      double* d = sums;
      const double a[] = {a_slots[0], a_slots[2], a_slots[1], a_slots[3]};
      const double* b = b_slots;
      WAVEMM_PTX("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64",
                 " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" : "+d"(d[0]), "+d"(d[1]),
                 "+d"(d[2]), "+d"(d[3]) : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]),
                 "d"(b[1]));
    } else {
      WAVEMM_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int k = i / 2, half = i % 2 * 2;
        double* d = sums + half;
        const double* a = a_slots + half + k;
        const double* b = b_slots + k;
        WAVEMM_PTX("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64",
                   " {%0,%1}, {%2}, {%3}, {%0,%1};" : "+d"(d[0]), "+d"(d[1]) : "d"(a[0]),
                   "d"(b[0]));
      }
    }
  }
  // NOLINTEND(bugprone-branch-clone,readability-non-const-parameter)
};

#undef WAVEMM_MMA_MIXED
#undef WAVEMM_MMA
#undef WAVEMM_PTX

/// Loads four 8x8 blocks of 16-bit elements from shared memory. Lane i points at row i % 8 of block
/// i / 8.
template <bool kTranspose>
WAVEMM_DEVICE Block<16> load_blocks(const void* row) {
  Block<16> blocks;
#if WAVEMM_SIMULATED
#define WAVEMM_LDMATRIX(opcode) sim::ldmatrix(opcode, blocks.words, row)
#else
#define WAVEMM_LDMATRIX(opcode)                                                       \
  asm volatile(opcode " {%0,%1,%2,%3}, [%4];"                                         \
               : "=r"(blocks.words[0]), "=r"(blocks.words[1]), "=r"(blocks.words[2]), \
                 "=r"(blocks.words[3])                                                \
               : "r"(static_cast<u32>(__cvta_generic_to_shared(row)))                 \
               : "memory")
#endif
  if constexpr (kTranspose) WAVEMM_LDMATRIX("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16");
  if constexpr (!kTranspose) WAVEMM_LDMATRIX("ldmatrix.sync.aligned.m8n8.x4.shared.b16");
#undef WAVEMM_LDMATRIX
  return blocks;
}

}  // namespace wavemm::wave::detail
