// Copies operands that the copy engine cannot read into aligned rows.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels {

/// The grid is (part of an operand, operand).
template <class Config>
class Pack {
 public:
  using Arguments = PackArguments;
  static constexpr int kThreads = Arguments::kThreads;

  WAVEMM_DEVICE static void run(const Arguments& args) {
    const PackJob& job = args.jobs[blockIdx.y];
    await_previous_kernel();
    if (job.element_bytes == 2) {
      copy<u16>(job);
    } else {
      copy<u32>(job);
    }
  }

 private:
  struct alignas(16) Vector {
    u32 words[4];
  };

  template <class Bits>
  WAVEMM_DEVICE static void copy(const PackJob& job) {
    constexpr int kEach = Arguments::kVectorsPerThread;
    const u32 first = blockIdx.x * kThreads * kEach + threadIdx.x;
    Vector vectors[kEach] = {};
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      if (first + i * kThreads < job.vectors) vectors[i] = read<Bits>(job, first + i * kThreads);
    }
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      const u32 index = first + i * kThreads;
      if (index < job.vectors) static_cast<Vector*>(job.target)[index] = vectors[i];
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
    Vector vector = {};
#pragma unroll
    for (u32 i = 0; i < kWidth; ++i) {
      const u32 bits = col + i < job.cols ? source[i * job.source.col_stride] : 0;
      vector.words[i * sizeof(Bits) / 4] |= bits << (i * sizeof(Bits) % 4 * 8);
    }
    return vector;
  }

  WAVEMM_DEVICE static Vector read_unaligned(const char* source) {
    const auto skew = static_cast<u32>(reinterpret_cast<u64>(source) % sizeof(Vector));
    const auto* aligned = reinterpret_cast<const Vector*>(source - skew);
    const Vector low = aligned[0];
    const Vector high = aligned[1];
    u32 words[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) words[i] = i < 4 ? low.words[i % 4] : high.words[i % 4];
    // A shift for each bit of the skew keeps every index constant, and the words in registers.
#pragma unroll
    for (int i = 0; i < 6; ++i) words[i] = (skew & 8) != 0 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = (skew & 4) != 0 ? words[i + 1] : words[i];
    Vector vector;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      vector.words[i] = static_cast<u32>((u64{words[i + 1]} << 32 | words[i]) >> (skew % 4 * 8));
    }
    return vector;
  }
};

}  // namespace wavemm::kernels
