// Hopper's matrix instruction: a warpgroup adds (64 x 16) * (16 x n), both in shared memory, to
// sums in its registers. Warp w holds rows 16w to 16w + 15. Of those, a lane's sums[4j + 2h + e]
// is at row 8h + lane / 4 and column 8j + 2 * (lane % 4) + e.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/numbers.cuh"

namespace wavemm::kernels::wgmma {

inline constexpr int kRows = 64, kDepth = 16;

/// A tile of A or B in a stage, as 128-byte swizzled rows. If k is its dense dimension, a row is
/// the stage's k for one line. If not, it is 64 lines for one k, and each 64 lines take 64 rows.
template <bool kDenseK>
struct Tile {
  /// The descriptor of 16 of k, for the lines from `address` on.
  WAVEMM_DEVICE static u64 descriptor(u32 address, int k) {
    constexpr u32 kRowBytes = HopperShape::kRowBytes;
    constexpr u64 kNextLines = kDenseK ? 1 : HopperShape::kStep * kRowBytes / 16;
    constexpr u64 kNextEightRows = 8 * kRowBytes / 16;
    constexpr u64 kSwizzle128 = 1;
    const u32 start = (address & 0x3ffff) / 16 + k * (kDenseK ? 2 : kRowBytes) / 16;
    return (kSwizzle128 << 62 | kNextEightRows << 32) |
           static_cast<u32>(start + (kNextLines << 16));
  }
};

WAVEMM_DEVICE void begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
WAVEMM_DEVICE void commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits for all but the latest kPending committed groups.
template <int kPending>
WAVEMM_DEVICE void wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

/// Keeps the compiler from reading the sums before the wait that precedes this.
template <int kCount>
WAVEMM_DEVICE void pin(f32 (&sums)[kCount]) {
#pragma unroll
  for (f32& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

// Assembly cannot take an array, so the operands of each width are spelled by macros.
// clang-format off
#define WAVEMM_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define WAVEMM_BELOW_30 WAVEMM_TEN() WAVEMM_TEN(1) WAVEMM_TEN(2)
#define WAVEMM_BELOW_60 WAVEMM_BELOW_30 WAVEMM_TEN(3) WAVEMM_TEN(4) WAVEMM_TEN(5)
#define WAVEMM_BELOW_90 WAVEMM_BELOW_60 WAVEMM_TEN(6) WAVEMM_TEN(7) WAVEMM_TEN(8)
#define WAVEMM_BELOW_120 WAVEMM_BELOW_90 WAVEMM_TEN(9) WAVEMM_TEN(10) WAVEMM_TEN(11)
#define WAVEMM_NAMES_64 "{" WAVEMM_BELOW_30 "%30,%31}, %32, %33, p, 1, 1, %35, %36;"
#define WAVEMM_NAMES_128 "{" WAVEMM_BELOW_60 "%60,%61,%62,%63}, %64, %65, p, 1, 1, %67, %68;"
#define WAVEMM_NAMES_192 "{" WAVEMM_BELOW_90 "%90,%91,%92,%93,%94,%95}, %96, %97, p, 1, 1, %99, %100;"
#define WAVEMM_NAMES_256 "{" WAVEMM_BELOW_120 "%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129, p, 1, 1, %131, %132;"
#define WAVEMM_FOUR(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define WAVEMM_SIXTEEN(i) WAVEMM_FOUR(i), WAVEMM_FOUR((i) + 4), WAVEMM_FOUR((i) + 8), WAVEMM_FOUR((i) + 12)
#define WAVEMM_SUMS_64 WAVEMM_SIXTEEN(0), WAVEMM_SIXTEEN(16)
#define WAVEMM_SUMS_128 WAVEMM_SUMS_64, WAVEMM_SIXTEEN(32), WAVEMM_SIXTEEN(48)
#define WAVEMM_SUMS_192 WAVEMM_SUMS_128, WAVEMM_SIXTEEN(64), WAVEMM_SIXTEEN(80)
#define WAVEMM_SUMS_256 WAVEMM_SUMS_192, WAVEMM_SIXTEEN(96), WAVEMM_SIXTEEN(112)
#define WAVEMM_WGMMA(n, type, keep)                                                     \
  if constexpr (2 * kCount == (n) && kSame<Input, type>) {                              \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, " keep ", 0;"                          \
                 "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." #type "." #type " "  \
                 WAVEMM_NAMES_##n "}"                                                   \
                 : WAVEMM_SUMS_##n                                                      \
                 : "l"(a), "l"(b), "r"(static_cast<u32>(accumulate)), "n"(kDenseKA ? 0 : 1), "n"(kDenseKB ? 0 : 1)); \
  }
// clang-format on

/// sums = A * B, plus the old sums if `accumulate`.
template <class Input, bool kDenseKA, bool kDenseKB, int kCount>
WAVEMM_DEVICE void multiply(f32 (&sums)[kCount], u64 a, u64 b, bool accumulate) {
  static_assert(kCount % 32 == 0 && kCount <= 128, "tile_n must be 64, 128, 192 or 256");
  WAVEMM_WGMMA(64, f16, "%34")
  WAVEMM_WGMMA(64, bf16, "%34")
  WAVEMM_WGMMA(128, f16, "%66")
  WAVEMM_WGMMA(128, bf16, "%66")
  WAVEMM_WGMMA(192, f16, "%98")
  WAVEMM_WGMMA(192, bf16, "%98")
  WAVEMM_WGMMA(256, f16, "%130")
  WAVEMM_WGMMA(256, bf16, "%130")
}

}  // namespace wavemm::kernels::wgmma
