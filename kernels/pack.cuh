// Copies operands that a kernel cannot read 16 bytes at a time into aligned rows, padded with
// zeros.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/numbers.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels {

/// The grid is (part of an operand, operand).
template <class Config>
class Pack {
 public:
  using Arguments = PackArguments;
  static constexpr int kThreads = Arguments::kThreads;

  WAVEMM_DEVICE static void run(const Arguments& args) {
    const PackJob& job = args.jobs[wave::block_index<1>()];
    await_previous_kernel();
    if (job.element_bytes == 2) {
      copy<u16>(job);
    } else if (job.element_bytes == 4) {
      copy<u32>(job);
    } else {
      copy<u64>(job);
    }
  }

 private:
  using Vector = Raw<16>;

  template <class Bits>
  WAVEMM_DEVICE static void copy(const PackJob& job) {
    constexpr int kEach = Arguments::kVectorsPerThread;
    const u32 first = wave::block_index() * kThreads * kEach + wave::thread_index();
    Vector vectors[kEach] = {};
    WAVEMM_UNROLL
    for (int i = 0; i < kEach; ++i) {
      if (first + i * kThreads < job.vectors) vectors[i] = read<Bits>(job, first + i * kThreads);
    }
    WAVEMM_UNROLL
    for (int i = 0; i < kEach; ++i) {
      const u32 index = first + i * kThreads;
      if (index < job.vectors) store_aligned(static_cast<Vector*>(job.target) + index, vectors[i]);
    }
  }

  template <class Bits>
  WAVEMM_DEVICE static Vector read(const PackJob& job, u32 index) {
    constexpr u32 kWidth = sizeof(Vector) / sizeof(Bits);
    const auto [line, in_line] = job.vectors_per_row.divide(index);
    const auto [batch, row] = job.rows.divide(line);
    const u32 col = in_line * kWidth;
    const Bits* source = job.source.at<Bits>(batch, row, col);
    // Away from a row's ends, the aligned vectors around the wanted one are in the row too.
    if (job.source.col_stride == 1 && col > 0 && col + 2 * kWidth <= job.cols) {
      return read_unaligned(reinterpret_cast<const char*>(source));
    }
    Bits elements[kWidth];
    WAVEMM_UNROLL
    for (u32 i = 0; i < kWidth; ++i) {
      elements[i] = col + i < job.cols ? source[i * job.source.col_stride] : 0;
    }
    return bit_cast<Vector>(elements);
  }

  WAVEMM_DEVICE static Vector read_unaligned(const char* source) {
    const auto skew = static_cast<u32>(reinterpret_cast<u64>(source) % sizeof(Vector));
    const auto* aligned = reinterpret_cast<const Vector*>(source - skew);
    const auto low = load_aligned<Vector>(aligned);
    const auto high = load_aligned<Vector>(aligned + 1);
    // A shift for each bit of the skew keeps every index constant, and the words in registers.
    const auto pick = [skew](u32 bit, u32 near, u32 far) { return (skew & bit) != 0 ? far : near; };
    const auto word = [&](int i) { return i < 4 ? low.words[i] : high.words[i - 4]; };
    const auto past_pairs = [&](int i) { return pick(8, word(i), word(i + 2)); };
    const auto past_words = [&](int i) { return u64{pick(4, past_pairs(i), past_pairs(i + 1))}; };
    Vector vector;
    WAVEMM_UNROLL
    for (int i = 0; i < 4; ++i) {
      vector.words[i] =
          static_cast<u32>((past_words(i + 1) << 32 | past_words(i)) >> (skew % 4 * 8));
    }
    return vector;
  }
};

}  // namespace wavemm::kernels
