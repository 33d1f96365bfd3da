// Products of narrow types, several steps of k to a 32-bit lane. A Dot says how:
//   Sum, kGroup, kDepthUnit   as in Routines
//   flips_b(factors)          whether B's bytes must take the other signedness, by 128 more or less
//   add(a, b, sums)           for the micro-kernel
#pragma once

#include "cpu/isa/pack.hpp"

namespace wavemm::cpu {

/// Integers widened to 16 bits, so that any mix of signs is exact.
template <class Isa>
struct PairDot {
  using Sum = std::uint32_t;
  static constexpr int kGroup = 2, kDepthUnit = 1;

  static bool flips_b(const Factors& /*factors*/) { return false; }
  WAVEMM_INLINE static Isa::Words add(Isa::Words a, Isa::Words b, Isa::Words sums) {
    return Isa::add_pairs(a, b, sums);
  }
};

template <class Isa, bool kSignedA>
struct ByteDot {
  using Sum = std::uint32_t;
  static constexpr int kGroup = 4, kDepthUnit = 1;

  static bool flips_b(const Factors& factors) {
    return (factors.signed_a != factors.signed_b) != Isa::kQuadsMixSigns;
  }
  WAVEMM_INLINE static auto add(auto a, Isa::Words b, Isa::Words sums)
      -> decltype(Isa::template add_quads<kSignedA>(a, b, sums)) {
    return Isa::template add_quads<kSignedA>(a, b, sums);
  }
};

template <class Isa>
struct Bf16Dot {
  using Sum = float;
  static constexpr int kGroup = 2, kDepthUnit = 1;

  static bool flips_b(const Factors& /*factors*/) { return false; }
  WAVEMM_INLINE static auto add(auto a, Isa::Words b, Isa::Floats sums)
      -> decltype(Isa::add_bf16_pairs(a, b, sums)) {
    return Isa::add_bf16_pairs(a, b, sums);
  }
};

/// A format whose elements are groups. An offset is that of a group's first member.
template <class Isa, int Group, bool kBf16>
struct Groups {
  using Sum = std::uint32_t;
  using Lanes = Simd<Isa, Sum>;
  using Words = Isa::Words;
  static constexpr int kParts = 1, kGroup = Group, kMemberBits = 32 / Group;

  int bits;
  std::uint32_t sign, flip;
  int members;     ///< The rest of each group is zero.
  Index first;     ///< To add to each offset.
  Index distance;  ///< Between members.

  /// Whether groups that far apart lie in memory just as they are packed.
  [[nodiscard]] WAVEMM_INLINE bool loads_whole(Index stride) const {
    return stride == Group && distance == 1 && members == Group && bits == kMemberBits;
  }

  /// A transposition has a copy of this for each lane, so only the usual cases are inline.
  WAVEMM_INLINE Words gather(const void* data, Index offset, Index count, Index stride) const {
    if (count < Lanes::kLanes || bits == 4 || members < Group) {
      return any_groups(data, offset, count, stride);
    }
    if (loads_whole(stride)) {
      return whole(data, offset, Lanes::kLanes);
    }
    return stride == 1 ? joined(data, offset, Lanes::kLanes, 1, Group)
                       : any_groups(data, offset, count, stride);
  }

  [[gnu::noinline]] Words any_groups(const void* data, Index offset, Index count,
                                     Index stride) const {
    return loads_whole(stride) ? whole(data, offset, count)
                               : joined(data, offset, count, stride, members);
  }

  WAVEMM_INLINE Words whole(const void* data, Index offset, Index count) const {
    const auto* bytes = static_cast<const std::uint8_t*>(data) + offset * (kMemberBits / 8);
    return Lanes::gather(reinterpret_cast<const Sum*>(bytes), count) ^ flip;
  }

  WAVEMM_INLINE Words joined(const void* data, Index offset, Index count, Index stride,
                             int present) const {
    Words words{};
    WAVEMM_UNROLL for (int i = 0; i < Group; ++i) {
      if (i >= present) break;
      const Index at = first + offset + i * distance;
      Words member;
      if constexpr (kBf16) {
        member = Plain<Isa, std::uint16_t>::gather(data, at, count, stride);
      } else {
        member = SmallIntegers<Isa>{bits, sign}.integers(data, at, count, stride);
      }
      words |= (member & ((1U << kMemberBits) - 1)) << (i * kMemberBits);
    }
    return words ^ flip;
  }
};

/// Zeros from group `first` along k up to a whole number of units.
template <class Isa>
void pad_groups(const Packing& p, Index first, Index unit) {
  const Index count = -first & (unit - 1);
  if (count == 0) return;
  auto* to = static_cast<std::uint32_t*>(p.to);
  if (p.is_b) {
    for (Index col = 0; col < p.cols; col += p.panel_cols, to += p.panel_stride) {
      __builtin_memset(to + first * p.panel_cols, 0, count * p.panel_cols * sizeof(*to));
    }
  } else {
    for (Index row = 0; row < p.rows; ++row, to += p.panel_cols) {
      __builtin_memset(to + first, 0, count * sizeof(*to));
    }
  }
}

/// Sums may take k in any order. Members that are far apart load alike whichever way the operand
/// is dense, and neighbours let a native A stay in place.
template <class Isa, class Dot>
void pack_groups(const Packing& packing) {
  constexpr int kGroup = Dot::kGroup;
  using Format = Groups<Isa, kGroup, std::is_same_v<typename Dot::Sum, float>>;
  Packing p = packing;
  Index& depth = p.is_b ? p.rows : p.cols;
  Index& stride = p.is_b ? p.from.row_stride : p.from.col_stride;
  const Index k = depth, step = stride, whole = k / kGroup;
  const bool is_signed = p.is_b ? p.factors.signed_b : p.factors.signed_a;
  Format format{.bits = p.bits,
                .sign = is_signed ? 1U << (p.bits - 1) : 0,
                .flip = p.is_b && Dot::flips_b(p.factors) ? 0x80808080 : 0,
                .members = kGroup,
                .first = p.skipped,
                .distance = p.groups_neighbours ? step : whole * step};
  depth = whole;
  if (p.groups_neighbours) stride *= kGroup;
  Packer<Isa, Format>::pack(p, format);

  format.members = static_cast<int>(k % kGroup);
  if (format.members != 0) {
    format.first += whole * kGroup * step;
    format.distance = step;
    depth = 1;
    stride = 0;
    p.to = static_cast<std::uint32_t*>(p.to) + whole * (p.is_b ? p.panel_cols : 1);
    Packer<Isa, Format>::pack(p, format);
  }
  pad_groups<Isa>(packing, (k + kGroup - 1) / kGroup, Dot::kDepthUnit);
}

/// Restates a block with groups for its steps along k.
template <class Dot>
WAVEMM_INLINE Block in_groups(const Block& block) {
  Block groups = block;
  groups.k = (block.k + Dot::kGroup - 1) / Dot::kGroup;
  groups.a = {block.a.data, block.a.row_stride / Dot::kGroup, 1};
  return groups;
}

}  // namespace wavemm::cpu
