// A thread's or a wave's shares of its block's matrices.
#pragma once

#include "kernels/small/shares.cuh"
#include "kernels/small/writer.cuh"

namespace wavemm::kernels::small {

template <class Config>
class Worker {
  using Share = Either<shape_of<Config>().fma, ThreadShare<Config>, WaveShare<Config>>;
  using Sum = sum_t<typename Config::Input>;
  static constexpr int kLanes = shape_of<Config>().lanes(), kShares = shape_of<Config>().shares();
  static constexpr int kTeams = shape_of<Config>().teams(), kParts = shape_of<Config>().parts();
  static constexpr int kPartsInWave = shape_of<Config>().parts_in_wave();
  static constexpr int kMatrices = shape_of<Config>().matrices_per_team();

 public:
  static constexpr int kDepth = Share::kDepth;

  /// Adds the products of a stage's first `depth` of k, past which it holds zeros.
  WAVEMM_DEVICE void add(const Region& region, u32 stage, int depth) {
    if (team() >= kTeams || Share::misses(region, place())) return;
    WAVEMM_UNROLL_BY(1)
    for (int k = part() * kDepth; k < depth; k += kParts * kDepth) {
      WAVEMM_UNROLL
      for (int i = 0; i < kMatrices; ++i) shares_[i].add(stage, matrix(i), place(), k);
    }
  }

  /// Adds the products of what the thread read for itself.
  template <class StepA, class StepB>
  WAVEMM_DEVICE void add(const StepA& a, const StepB& b) {
    shares_[0].add(a.values, b.values);
  }

  WAVEMM_DEVICE void hand_to(const Writer<Config>& writer) {
    WAVEMM_UNROLL
    for (int apart = kShares; apart < kShares * kPartsInWave; apart *= 2) {
      shares_[0].each([&](coordinate /*at*/, Sum& sum) {
        sum = plus(sum, wave::shuffle(sum, wave::lane_index() ^ apart));
      });
    }
    if (team() >= kTeams || part() % kPartsInWave != 0) return;
    WAVEMM_UNROLL
    for (int i = 0; i < kMatrices; ++i) {
      writer.put(part() / kPartsInWave, matrix(i), Share::origin(place()), shares_[i]);
    }
  }

  WAVEMM_DEVICE static int part() { return kParts > 1 ? team() : 0; }
  WAVEMM_DEVICE static coordinate place() {
    constexpr u32 kAcross = Config::kTileN / Config::kShareN;
    const u32 share = index() % kShares;
    return {static_cast<int>(share / kAcross), static_cast<int>(share % kAcross)};
  }

 private:
  WAVEMM_DEVICE static u32 index() { return thread<Config>() / kLanes; }
  WAVEMM_DEVICE static int team() { return static_cast<int>(index() / kShares); }
  WAVEMM_DEVICE static int matrix(int i) { return kParts > 1 ? 0 : team() + i * kTeams; }

  Share shares_[kMatrices];
};

}  // namespace wavemm::kernels::small
