// Hopper's matrix instruction: a warpgroup adds (64 x 32 bytes) * (32 bytes x n), both in shared
// memory, to sums in its registers. Warp w holds rows 16w to 16w + 15. Of those, a lane's sums[4j +
// 2h + e] is at row 8h + lane / 4 and column 8j + 2 * (lane % 4) + e.
#pragma once

#include "kernels/hopper/ptx.cuh"

namespace wavemm::kernels::wgmma {

inline constexpr int kRows = 64, kPerStage = 4;

/// A tile of A or B in a stage, as 128-byte swizzled rows. If k is its dense dimension, a row is
/// the stage's k for one line. If not, it is 64 lines for one k, and each 64 lines take 64 rows.
/// Only 16-bit elements may lie in that second way.
template <bool kDenseK>
struct Tile {
  /// For the stage's `nth` instruction, and the lines from `address` on.
  WAVEMM_DEVICE static u64 descriptor(u32 address, int nth) {
    constexpr u32 kRowBytes = HopperShape::kRowBytes;
    constexpr u64 kNextLines = kDenseK ? 1 : HopperShape::kStep * kRowBytes / 16;
    constexpr u64 kNextEightRows = 8 * kRowBytes / 16;
    constexpr u64 kSwizzle128 = 1;
    const u32 start = (address & 0x3ffff) / 16 + nth * (kDenseK ? 2 : kRowBytes);
    return (kSwizzle128 << 62 | kNextEightRows << 32) |
           static_cast<u32>(start + (kNextLines << 16));
  }
};

#if !WAVEMM_SIMULATED

WAVEMM_DEVICE void begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
WAVEMM_DEVICE void commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits for all but the latest kPending committed groups.
template <int kPending>
WAVEMM_DEVICE void wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

/// Keeps the compiler from reading the sums before the wait that precedes this.
template <class Sum, int kCount>
WAVEMM_DEVICE void pin(Sum (&sums)[kCount]) {
#pragma unroll
  for (Sum& sum : sums) {
    if constexpr (kSame<Sum, f32>) asm volatile("" : "+f"(sum)::"memory");
    if constexpr (kSame<Sum, i32>) asm volatile("" : "+r"(sum)::"memory");
  }
}

// Assembly cannot take an array, so the operands of each width are spelled by macros.
// clang-format off
#define WAVEMM_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define WAVEMM_BELOW_30 WAVEMM_TEN() WAVEMM_TEN(1) WAVEMM_TEN(2)
#define WAVEMM_BELOW_60 WAVEMM_BELOW_30 WAVEMM_TEN(3) WAVEMM_TEN(4) WAVEMM_TEN(5)
#define WAVEMM_BELOW_90 WAVEMM_BELOW_60 WAVEMM_TEN(6) WAVEMM_TEN(7) WAVEMM_TEN(8)
#define WAVEMM_BELOW_120 WAVEMM_BELOW_90 WAVEMM_TEN(9) WAVEMM_TEN(10) WAVEMM_TEN(11)
#define WAVEMM_NAMES_64 "{" WAVEMM_BELOW_30 "%30,%31}, %32, %33, p"
#define WAVEMM_NAMES_128 "{" WAVEMM_BELOW_60 "%60,%61,%62,%63}, %64, %65, p"
#define WAVEMM_NAMES_160 "{" WAVEMM_BELOW_60 WAVEMM_TEN(6) "%70,%71,%72,%73,%74,%75,%76,%77,%78,%79}, %80, %81, p"
#define WAVEMM_NAMES_192 "{" WAVEMM_BELOW_90 "%90,%91,%92,%93,%94,%95}, %96, %97, p"
#define WAVEMM_NAMES_256 "{" WAVEMM_BELOW_120 "%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129, p"
#define WAVEMM_FOUR(r, i) r(sums[i]), r(sums[(i) + 1]), r(sums[(i) + 2]), r(sums[(i) + 3])
#define WAVEMM_SIXTEEN(r, i) WAVEMM_FOUR(r, i), WAVEMM_FOUR(r, (i) + 4), WAVEMM_FOUR(r, (i) + 8), WAVEMM_FOUR(r, (i) + 12)
#define WAVEMM_SUMS_64(r) WAVEMM_SIXTEEN(r, 0), WAVEMM_SIXTEEN(r, 16)
#define WAVEMM_SUMS_128(r) WAVEMM_SUMS_64(r), WAVEMM_SIXTEEN(r, 32), WAVEMM_SIXTEEN(r, 48)
#define WAVEMM_SUMS_160(r) WAVEMM_SUMS_128(r), WAVEMM_SIXTEEN(r, 64)
#define WAVEMM_SUMS_192(r) WAVEMM_SUMS_160(r), WAVEMM_SIXTEEN(r, 80)
#define WAVEMM_SUMS_256(r) WAVEMM_SUMS_192(r), WAVEMM_SIXTEEN(r, 96), WAVEMM_SIXTEEN(r, 112)
#define WAVEMM_WGMMA(n, keep, X, Y, types, r, tail)                                       \
  if constexpr (2 * kCount == (n) && kSame<A, X> && kSame<B, Y>) {                        \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, " keep ", 0;"                            \
                 "wgmma.mma_async.sync.aligned.m64n" #n types " " WAVEMM_NAMES_##n tail ";}" \
                 : WAVEMM_SUMS_##n(r)                                                     \
                 : "l"(a), "l"(b), "r"(static_cast<u32>(accumulate)), "n"(kDenseKA ? 0 : 1), "n"(kDenseKB ? 0 : 1)); \
  }
#define WAVEMM_EVERY_TYPE(n, keep, turns)                                   \
  WAVEMM_WGMMA(n, keep, f16, f16, "k16.f32.f16.f16", "+f", ", 1, 1, " turns)     \
  WAVEMM_WGMMA(n, keep, bf16, bf16, "k16.f32.bf16.bf16", "+f", ", 1, 1, " turns) \
  WAVEMM_WGMMA(n, keep, tf32, tf32, "k8.f32.tf32.tf32", "+f", ", 1, 1")     \
  WAVEMM_WGMMA(n, keep, e4m3, e4m3, "k32.f32.e4m3.e4m3", "+f", ", 1, 1")    \
  WAVEMM_WGMMA(n, keep, e4m3, e5m2, "k32.f32.e4m3.e5m2", "+f", ", 1, 1")    \
  WAVEMM_WGMMA(n, keep, e5m2, e4m3, "k32.f32.e5m2.e4m3", "+f", ", 1, 1")    \
  WAVEMM_WGMMA(n, keep, e5m2, e5m2, "k32.f32.e5m2.e5m2", "+f", ", 1, 1")    \
  WAVEMM_WGMMA(n, keep, i8, i8, "k32.s32.s8.s8", "+r", "")                  \
  WAVEMM_WGMMA(n, keep, i8, u8, "k32.s32.s8.u8", "+r", "")                  \
  WAVEMM_WGMMA(n, keep, u8, i8, "k32.s32.u8.s8", "+r", "")                  \
  WAVEMM_WGMMA(n, keep, u8, u8, "k32.s32.u8.u8", "+r", "")
#define WAVEMM_SUMS_32(r) WAVEMM_SIXTEEN(r, 0)
#define WAVEMM_FROM_REGISTERS(n, T, names)                                                    \
  if constexpr (2 * kCount == (n) && kSame<Number, T>) {                                      \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." #T "." #T " {" names ", 1, 1, 1, 0;" \
                 : WAVEMM_SUMS_##n("+f")                                                      \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));                       \
  }
#define WAVEMM_BOTH_TYPES(n, names) WAVEMM_FROM_REGISTERS(n, f16, names) WAVEMM_FROM_REGISTERS(n, bf16, names)
// clang-format on

/// sums = A * B, plus the old sums if `accumulate`.
template <class A, class B, bool kDenseKA, bool kDenseKB, int kCount>
WAVEMM_DEVICE void multiply(sum_t<A> (&sums)[kCount], u64 a, u64 b, bool accumulate) {
  static_assert(kCount == 80 || (kCount % 32 == 0 && kCount <= 128));
  WAVEMM_EVERY_TYPE(64, "%34", "%35, %36")
  WAVEMM_EVERY_TYPE(128, "%66", "%67, %68")
  WAVEMM_EVERY_TYPE(160, "%82", "%83, %84")
  WAVEMM_EVERY_TYPE(192, "%98", "%99, %100")
  WAVEMM_EVERY_TYPE(256, "%130", "%131, %132")
}

/// sums += A * B, where a lane holds pairs of A as it does the sums of 16 columns, and B is dense
/// along k. `a` must not change until the wait.
template <class Number, int kCount>
WAVEMM_DEVICE void add_product(f32 (&sums)[kCount], const u32 (&a)[4], u64 b) {
  static_assert(kCount == 16 || kCount == 32 || kCount == 64);
  WAVEMM_BOTH_TYPES(32, WAVEMM_TEN() "%10,%11,%12,%13,%14,%15}, {%16,%17,%18,%19}, %20")
  WAVEMM_BOTH_TYPES(64, WAVEMM_BELOW_30 "%30,%31}, {%32,%33,%34,%35}, %36")
  WAVEMM_BOTH_TYPES(128, WAVEMM_BELOW_60 "%60,%61,%62,%63}, {%64,%65,%66,%67}, %68")
}

#endif

}  // namespace wavemm::kernels::wgmma
