// The order of tiles where only the GPU knows how many there are.
#pragma once

#include "kernels/common.hpp"

namespace wavemm::kernels {

/// In the order of wavemm_grouping's values.
enum class Grouping : unsigned char { none, along_m, along_k };

struct Groups {
  const int* ends;
  u32 count;
  u32 m, k;
  Divisor patch_rows;
  u32 patches_n;
};

/// A patch of one group. See Schedule for the terms.
struct GroupJob {
  u32 group;
  u32 row, end_row;  ///< The patch's first, and the group's end.
  u32 across;
  u32 first_k, depth;
};

/// Numbers the patches of all groups in a row. A block takes every n-th, and so passes each group
/// once, with no list made beforehand.
template <Grouping kGrouping>
class GroupWalk {
 public:
  WAVEMM_HOST_DEVICE explicit GroupWalk(const Groups& groups) : groups_(groups) {}

  /// Moves on to the group that has this job. False if it is past the last.
  WAVEMM_HOST_DEVICE bool reach(u32 index) {
    WAVEMM_UNROLL_BY(1)
    while (index - first_job_ >= down_ * groups_.patches_n) {
      if (passed_ == groups_.count) return false;
      first_job_ += down_ * groups_.patches_n;
      begin_ = end_;
      const auto given = static_cast<int>(uniform(groups_.ends[passed_++]));
      end_ = given < static_cast<int>(begin_)
                 ? begin_
                 : smaller<u32>(given, kAlongM ? groups_.m : groups_.k);
      const u32 rows = kAlongM ? end_ - begin_ : groups_.m;
      down_ = groups_.patch_rows.divide(rows + groups_.patch_rows.value - 1).quotient;
    }
    return true;
  }

  /// Patches run down a band of rows, and then across it.
  [[nodiscard]] WAVEMM_HOST_DEVICE GroupJob job(u32 index) const {
    constexpr u32 kBand = 16;
    const u32 in_group = index - first_job_;
    const u32 top = down_ <= kBand ? 0 : uniform(in_group / (kBand * groups_.patches_n)) * kBand;
    const u32 in_band = in_group - top * groups_.patches_n, height = smaller(kBand, down_ - top);
    const u32 across = uniform(in_band / height);
    const u32 row = (top + in_band - across * height) * groups_.patch_rows.value;
    if (kAlongM) return {passed_ - 1, begin_ + row, end_, across, 0, groups_.k};
    return {passed_ - 1, row, groups_.m, across, begin_, end_ - begin_};
  }

 private:
  static constexpr bool kAlongM = kGrouping == Grouping::along_m;

  /// Tells AMD's compiler that all lanes have this value, which then needs no vector register.
  WAVEMM_HOST_DEVICE static u32 uniform(u32 value) {
#ifdef __AMDGCN__
    value = __builtin_amdgcn_readfirstlane(value);
#endif
    return value;
  }

  const Groups& groups_;
  u32 passed_ = 0;
  u32 first_job_ = 0, down_ = 0;
  u32 begin_ = 0, end_ = 0;
};

}  // namespace wavemm::kernels
