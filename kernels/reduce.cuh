// Adds the parts of tiles that were cut along k, in a fixed order, and finishes them.
#pragma once

#include "kernels/epilogue.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels {

/// The grid is (cut patch, piece of a tile, block of the cluster).
template <class Config>
class Reduce {
 public:
  using Arguments = ReduceArguments;
  static constexpr int kThreads = Arguments::kThreads;

  WAVEMM_DEVICE static void run(const Arguments& args) {
    const Schedule& schedule = args.schedule;
    const u32 thread = wave::thread_index();
    const u32 cut = wave::block_index<0>();
    const u32 rank = wave::block_index<2>();
    const u32 team = 1U << args.team_bits;
    const u32 vectors = kThreads >> args.team_bits;
    const u32 member = thread * team / kThreads;
    const u32 element = (wave::block_index<1>() * vectors + (thread & (vectors - 1))) * kWidth;

    const Patch patch = schedule.patch(schedule.whole + cut);
    const Parts parts = schedule.parts(cut);
    const auto [rank_n, rank_m] = args.cluster_m.divide(rank);
    const auto [tile_row, tile_col] = args.tile_n.divide(element);
    const i64 row = (i64{patch.m} * schedule.cluster_m + rank_m) * args.tile_m + tile_row;
    const i64 col = (i64{patch.n} * schedule.cluster_n + rank_n) * args.tile_n.value + tile_col;
    const bool inside = tile_row < args.tile_m && row < args.output.m && col < args.output.n;
    const u32 tile_elements = args.tile_m * args.tile_n.value;
    const Sum* partials = static_cast<const Sum*>(args.output.partials) + element;
    await_previous_kernel();

    Sums total = {};
    if (inside) {
      WAVEMM_UNROLL_BY(4)
      for (u32 part = member; part < parts.count; part += team) {
        add(total, partials + schedule.partial_tile(parts.job(part), rank) * tile_elements);
      }
    }
    auto* team_sums = static_cast<Sum*>(wave::dynamic_shared_memory()) + thread * kWidth;
    total.store(team_sums);
    wave::synchronize_workgroup();
    if (member != 0 || !inside) return;
    for (u32 other = 1; other < team; ++other) add(total, team_sums + other * vectors * kWidth);

    with_epilogue<Config, Sum>(args.output, [&](const auto& epilogue) {
      epilogue.template finish<1>({patch.batch, row, col}, args.output.m, 0,
                                  [&](int) { return total; });
    });
  }

 private:
  using Sum = typename Config::Sum;
  static constexpr int kWidth = Arguments::kWidth;
  using Sums = Run<Sum, kWidth>;

  WAVEMM_DEVICE static void add(Sums& total, const Sum* source) {
    Sums more;
    more.load(source);
    WAVEMM_UNROLL
    for (int i = 0; i < kWidth; ++i) total.elements[i] = plus(total.elements[i], more.elements[i]);
  }
};

}  // namespace wavemm::kernels
