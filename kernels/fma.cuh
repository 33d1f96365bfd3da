// Any type, size and strides on any GPU, by plain multiply-adds. It needs no scratch memory.
#pragma once

#include "kernels/epilogue.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels {

template <class Config>
class Fma {
 public:
  using Arguments = FmaArguments;
  static constexpr int kThreads = Arguments::kThreads;

  WAVEMM_DEVICE static void run(const Arguments& args) {
    __shared__ Slab a_slab;
    __shared__ Slab b_slab;
    const Job job = args.schedule.job(blockIdx.x);
    const Patch tile = args.schedule.patch(job.patch);
    const i64 first_row = i64{tile.m} * kTile;
    const i64 first_col = i64{tile.n} * kTile;
    const i64 first_k = i64{job.first_step} * kStep;
    Loader a(args.a.at<Input>(tile.batch, first_row, first_k), args.a.row_stride, args.a.col_stride,
             args.output.m - first_row, args.k - first_k);
    Loader b(args.b.at<Input>(tile.batch, first_k, first_col), args.b.col_stride, args.b.row_stride,
             args.output.n - first_col, args.k - first_k);
    const int row = static_cast<int>(threadIdx.x) / (kTile / kOwn) * kOwn;
    const int col = static_cast<int>(threadIdx.x) % (kTile / kOwn) * kOwn;
    await_previous_kernel();

    Sum sums[kOwn][kOwn] = {};
    a.fetch();
    b.fetch();
    for (u32 step = 0; step < job.steps; ++step) {
      a.put(a_slab);
      b.put(b_slab);
      __syncthreads();
      a.fetch();
      b.fetch();
#pragma unroll
      for (int k = 0; k < kStep; ++k) {
#pragma unroll
        for (int i = 0; i < kOwn * kOwn; ++i) {
          sums[i / kOwn][i % kOwn] +=
              a_slab.values[k][row + i / kOwn] * b_slab.values[k][col + i % kOwn];
        }
      }
      __syncthreads();
    }

    const Epilogue<typename Config::Result> epilogue(args.output);
#pragma unroll
    for (int r = 0; r < kOwn; ++r) {
      if (job.partial) {
        const u64 line = args.schedule.partial_tile(blockIdx.x, 0) * kTile + row + r;
        Sum* partial = static_cast<Sum*>(args.output.partials) + line * kTile + col;
#pragma unroll
        for (int c = 0; c < kOwn; ++c) partial[c] = sums[r][c];
      } else {
        epilogue.finish(tile.batch, first_row + row + r, first_col + col, sums[r]);
      }
    }
  }

 private:
  using Input = typename Config::Input;
  using Sum = SumOf<Input>;
  static constexpr int kTile = Arguments::kTile, kStep = Arguments::kStep;
  static constexpr int kOwn = 4;  ///< A thread owns kOwn x kOwn sums.

  struct alignas(16) Slab {
    Sum values[kStep][kTile + 16 / sizeof(Sum)];  // Padded against bank conflicts.
  };

  /// Brings kTile lines (rows of A, or columns of B) to shared memory, kStep of k at a time.
  class Loader {
   public:
    WAVEMM_DEVICE Loader(const Input* origin, i64 line_stride, i64 k_stride, i64 lines, i64 depth)
        : along_k_(k_stride == 1),
          line_(static_cast<int>(along_k_ ? threadIdx.x / kStep : threadIdx.x % kTile)),
          k_(static_cast<int>(along_k_ ? threadIdx.x % kStep : threadIdx.x / kTile)),
          next_(origin + line_ * line_stride + k_ * k_stride),
          gap_(line_gap() * line_stride + k_gap() * k_stride),
          advance_(kStep * k_stride),
          lines_(static_cast<int>(smaller<i64>(lines, kTile))),
          depth_(depth) {}

    WAVEMM_DEVICE void fetch() {
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        const bool inside = line_ + i * line_gap() < lines_ && k_ + i * k_gap() < depth_;
        fetched_[i] = inside ? next_[i * gap_] : Input{};
      }
      next_ += advance_;
      depth_ -= kStep;
    }

    WAVEMM_DEVICE void put(Slab& slab) const {
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        slab.values[k_ + i * k_gap()][line_ + i * line_gap()] = widen(fetched_[i]);
      }
    }

   private:
    static constexpr int kLoads = kTile * kStep / kThreads;

    [[nodiscard]] WAVEMM_DEVICE int line_gap() const { return along_k_ ? kThreads / kStep : 0; }
    [[nodiscard]] WAVEMM_DEVICE int k_gap() const { return along_k_ ? 0 : kThreads / kTile; }

    bool along_k_;  ///< Neighbouring threads follow the dense dimension.
    int line_, k_;
    const Input* next_;
    i64 gap_, advance_;
    int lines_;
    i64 depth_;
    Input fetched_[kLoads] = {};
  };
};

}  // namespace wavemm::kernels
