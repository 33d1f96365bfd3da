// Gathers a block's sums in shared memory, and stores them in whole, aligned pieces of D.
#pragma once

#include "kernels/epilogue.cuh"
#include "kernels/small/access.cuh"
#include "kernels/small/block.cuh"

namespace wavemm::kernels::small {

/// See SmallImage. Where waves shared k, each has an image, and those are added in order.
template <class Config>
class Writer {
  using Sum = sum_t<typename Config::Input>;
  using Part = part_t<Sum>;
  static constexpr int kParts = kPartsOfResult<Config>;
  static constexpr int kImages = shape_of<Config>().images();
  static constexpr int kImageElements = shape_of<Config>().image_elements();
  static constexpr int kWidest = shape_of<Config>().widest_store();
  static constexpr bool kCombs = shape_of<Config>().combs() && Config::kSteps == 0;
  static constexpr u32 kThreads = Config::kThreads;

 public:
  WAVEMM_DEVICE Writer(const SmallArguments& args, const Region& region)
      : args_(args), image_(args.image), region_(region) {
    const Strided& d = args.output.d;
    const auto first = d.start(region.batch) + region.row * d.row_stride + region.col;
    shift_ = (image_.origin + static_cast<u32>(first)) % kWidest;
  }

  WAVEMM_DEVICE static void prefetch_c(const SmallArguments& args, const Region& region) {
    const auto& [bytes, per_row] = args.c_prefetch;
    if (WAVEMM_SM == 0 || Config::kMatrices > 1 || bytes == 0) return;
    const Strided& c = args.output.c;
    const i64 first = c.start(region.batch) + region.row * c.row_stride + region.col * kParts;
    WAVEMM_UNROLL_BY(1)
    for (u32 i = thread<Config>(); i < region.rows * per_row.value; i += kThreads) {
      const auto [row, slot] = per_row.divide(i);
      prefetch(static_cast<const char*>(c.data) + (first + row * c.row_stride) * bytes +
               smaller(slot * SmallPrefetch::kBytes, region.cols * kParts * bytes - 1));
    }
  }

  /// Takes a worker's share, whose first sum is at `origin`. It drops those that lie outside D.
  template <class Share>
  WAVEMM_DEVICE void put(int image, int matrix, wave::coordinate origin, Share& share) const {
    constexpr u32 kBytes = sizeof(Sum);
    const SharedAddress first =
        shared_address(sums() + image * kImageElements + offset(matrix, origin.row) + origin.col);
    const wave::coordinate room{region_.rows - origin.row, region_.cols - origin.col};
    share.each([&](wave::coordinate at, Sum sum) {
      store_if<kBytes>(wave::detail::within(at, room),
                       first + at.row * (image_.row_pitch * kBytes) + at.col * kBytes,
                       bit_cast<Piece<kBytes>>(sum));
    });
  }

  /// Each run is a head of single elements, whole pieces, and a tail of single elements.
  WAVEMM_DEVICE void finish() const {
    with_epilogue<Config, Part>(args_.output, [&](auto epilogue) {
      constexpr u32 kWidth =
          smaller<int>(kWidest, 16 / sizeof(typename decltype(epilogue)::Element));
      const auto head = [](u32 start) { return (0 - start) % kWidth; };
      const auto piece = [&](u32 start, u32 slot) { return head(start) + slot * kWidth; };
      if (!kCombs || args_.comb.teeth == 0) {
        store<kWidth>(epilogue, image_.pieces, piece);
      } else if constexpr (kCombs) {
        comb<kWidth>(epilogue, piece);
      }
      if (!image_.has_ends) return;
      const Divisor ends = length() % kWidth == 0 ? image_.width : image_.ends;
      store<1>(epilogue, ends, [&](u32 start, u32 slot) {
        const u32 in_pieces = (length() - smaller(head(start), length())) / kWidth * kWidth;
        return slot < head(start) ? slot : slot + in_pieces;
      });
    });
  }

  /// For the reduce kernel.
  WAVEMM_DEVICE void store_partial(u32 job) const {
    constexpr int kCols = Config::kTileN;
    Sum* tile = static_cast<Sum*>(args_.output.partials) +
                args_.schedule.partial_tile(job, 0) * Config::kTileM * kCols;
    WAVEMM_UNROLL_BY(1)
    for (u32 i = thread<Config>(); i < static_cast<u32>(region_.rows) * kCols; i += kThreads) {
      const u32 col = i % kCols;
      // Zeros past D's edge keep sectors whole.
      const bool inside = col < static_cast<u32>(region_.cols);
      tile[i] = inside ? total<1>(offset(0, i / kCols) + col).elements[0] : Sum{};
    }
  }

 private:
  WAVEMM_DEVICE static Sum* sums() { return static_cast<Sum*>(wave::dynamic_shared_memory()); }

  [[nodiscard]] WAVEMM_DEVICE u32 offset(u32 matrix, u32 row) const {
    return shift_ + matrix * image_.matrix_pitch + row * image_.row_pitch;
  }

  /// Of each run.
  [[nodiscard]] WAVEMM_DEVICE u32 length() const {
    return region_.cols * (image_.joins_rows ? region_.rows : 1) *
           (image_.joins_matrices ? region_.matrices : 1);
  }

  template <int kCount>
  WAVEMM_DEVICE static Run<Sum, kCount> total(u32 at) {
    Run<Sum, kCount> run;
    run.load(sums() + at);
    WAVEMM_UNROLL_BY(4)
    for (int image = 1; image < kImages; ++image) {
      Run<Sum, kCount> more;
      more.load(sums() + image * kImageElements + at);
      WAVEMM_UNROLL
      for (int i = 0; i < kCount; ++i) run.elements[i] = plus(run.elements[i], more.elements[i]);
    }
    return run;
  }

  template <int kCount>
  WAVEMM_DEVICE static auto total_in_parts(u32 at) {
    return bit_cast<Run<Part, kCount * kParts>>(total<kCount>(at));
  }

  /// Gives each run's slots to neighbouring threads. A slot is kCount elements of the run, from
  /// `first_of(the run's start in the image, slot)` on.
  template <int kCount, class Epilogue, class FirstOf>
  WAVEMM_DEVICE void store(const Epilogue& epilogue, const Divisor& slots, FirstOf first_of) const {
    using Element = typename Epilogue::Element;
    const u32 matrices = image_.joins_matrices ? 1 : region_.matrices;
    const u32 rows = image_.joins_rows ? 1 : region_.rows;
    const u32 runs = (matrices - 1) * image_.runs.value + rows;
    WAVEMM_UNROLL_BY(1)
    for (u32 i = thread<Config>(); i < runs * slots.value; i += kThreads) {
      const auto [run, slot] = slots.divide(i);
      const Divisor::Result place =
          Config::kMatrices > 1 ? image_.runs.divide(run) : Divisor::Result{0, run};
      const u32 matrix = place.quotient, row = place.remainder;
      const u32 start = offset(matrix, row), first = first_of(start, slot);
      if (row >= rows || first + kCount > length()) continue;
      const auto address = [&](const Strided& x) {
        const i64 col_stride = kParts == 1 ? x.col_stride : x.to_part(kParts);
        // The block's own part of the sum stays out of the loop.
        const i64 of_block =
            x.start(region_.batch) + region_.row * x.row_stride + region_.col * col_stride;
        const i64 in_block =
            matrix * (x.indirect ? 0 : x.batch_stride) + row * x.row_stride + first * col_stride;
        return static_cast<Element*>(x.base(region_.batch + matrix)) + of_block + in_block;
      };
      epilogue.finish_run(address, {region_.batch + matrix, region_.row + row, region_.col + first},
                          kCount * kParts, total_in_parts<kCount>(start + first));
    }
  }

  /// The same for whole pieces, as SmallComb says.
  template <int kCount, class Epilogue, class FirstOf>
  WAVEMM_DEVICE void comb(const Epilogue& epilogue, FirstOf first_of) const {
    using Element = typename Epilogue::Element;
    constexpr int kBatch = 4;
    const SmallComb& comb = args_.comb;
    WAVEMM_UNROLL_BY(1)
    for (u32 i = thread<Config>(); i < comb.teeth; i += kThreads) {
      const auto [row, slot] = image_.pieces.divide(i);
      const u32 first = first_of(offset(0, row), slot);
      if (first + kCount > length()) continue;
      const auto to_piece = [&, row = row](const Strided& x) {
        return x.offset + region_.batch * x.batch_stride + (region_.row + row) * x.row_stride +
               (region_.col + first) * kParts;
      };
      u32 at = offset(0, row) + first;
      i64 in_c = to_piece(args_.output.c), in_d = to_piece(args_.output.d);
      int left =
          static_cast<int>(image_.joins_rows ? length() - first - kCount + 1 : region_.rows - row);
      WAVEMM_UNROLL_BY(1)
      while (left > 0) {
        // C may be D, so no load would start before the store above it.
        Raw<kCount * kParts * sizeof(Element)> c[kBatch] = {};
        if (epilogue.reads_c()) {
          const auto* source = static_cast<const Element*>(args_.output.c.data) + in_c;
          WAVEMM_UNROLL
          for (int j = 0; j < kBatch; ++j) {
            if (j * comb.hop < left)
              c[j] = load_aligned<Raw<sizeof(c[j])>>(source + j * comb.c_hop);
          }
          in_c += kBatch * comb.c_hop;
        }
        WAVEMM_UNROLL
        for (const auto& of_c : c) {
          if (left > 0) {
            auto values = epilogue.scaled(total_in_parts<kCount>(at));
            if (epilogue.reads_c())
              values = epilogue.plus_c(values, bit_cast<Run<Element, kCount * kParts>>(of_c));
            epilogue.rounded(values).store(static_cast<Element*>(args_.output.d.data) + in_d);
          }
          left -= comb.hop;
          at += comb.image_hop;
          in_d += comb.d_hop;
        }
      }
    }
  }

  const SmallArguments& args_;
  const SmallImage& image_;
  const Region& region_;
  u32 shift_;
};

}  // namespace wavemm::kernels::small
