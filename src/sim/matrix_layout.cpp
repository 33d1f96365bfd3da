#include "sim/matrix_layout.hpp"

#include <algorithm>

#include "sim/elements.hpp"
#include "sim/hardware.hpp"

namespace wavemm::sim {
namespace {

using detail::Element;
using detail::MatrixInstruction;

struct Place {
  int row, column;
};

template <class Map>
OperandLayout lay_out(int rows, int columns, Element element, int lanes, const Map& place_of) {
  const int slots = rows * columns / lanes;
  OperandLayout layout{lanes, slots * bits_of(element) / 8, {}};
  for (int lane = 0; lane < lanes; ++lane) {
    for (int slot = 0; slot < slots; ++slot) {
      const Place place = place_of(lane, slot);
      layout.places.push_back(place.row * columns + place.column);
    }
  }
  return layout;
}

/// An AMD lane keeps to one row of A, or one column of B or C. The wave is so many groups of lanes,
/// which share out the other dimension.
void lay_out_amd(MatrixLayout& layout, Target target, const MatrixInstruction& instruction) {
  const int size = instruction.m;
  const int depth = instruction.k;
  const int bits = bits_of(instruction.a);
  const Family family = family_of(target);
  // RDNA4's wide waves give the second half of a narrow wave's registers to lanes 32 to 63.
  const auto rank = [&](int lane, int groups) {
    const int group = lane / size;
    return family == Family::rdna4 && groups == 4 ? group % 2 * 2 + group / 2 : group;
  };

  // No group has less than a register.
  const int groups =
      family == Family::rdna3 ? 1 : std::min(target.wave_size / size, depth * bits / 32);
  const auto k_of = [&](int lane, int slot) {
    if (family == Family::rdna4 && bits == 16) return slot / 4 * 8 + lane / size * 4 + slot % 4;
    return rank(lane, groups) * (depth / groups) + slot;
  };
  layout.a = lay_out(size, depth, instruction.a, groups * size,
                     [&](int lane, int slot) { return Place{lane % size, k_of(lane, slot)}; });
  layout.b = lay_out(depth, size, instruction.b, groups * size,
                     [&](int lane, int slot) { return Place{k_of(lane, slot), lane % size}; });

  // The groups take turns at runs of rows.
  const int sum_groups = target.wave_size / size;
  const int run = family == Family::rdna4                                    ? size / sum_groups
                  : family == Family::rdna3 || instruction.c == Element::f64 ? 1
                                                                             : 4;
  layout.c = lay_out(size, size, instruction.c, target.wave_size, [&](int lane, int slot) {
    return Place{(slot / run * sum_groups + rank(lane, sum_groups)) * run + slot % run,
                 lane % size};
  });
}

/// Four neighbouring lanes share a row of A or a column of B, a register at a time.
void lay_out_nvidia(MatrixLayout& layout, const MatrixInstruction& instruction) {
  const int packed = std::max(1, 32 / bits_of(instruction.a));
  const auto k_of = [&](int lane, int turn, int slot) {
    return (turn * 4 + lane % 4) * packed + slot % packed;
  };
  layout.a = lay_out(instruction.m, instruction.k, instruction.a, 32, [&](int lane, int slot) {
    return Place{lane / 4 + slot / packed % 2 * 8, k_of(lane, slot / packed / 2, slot)};
  });
  layout.b = lay_out(instruction.k, instruction.n, instruction.b, 32, [&](int lane, int slot) {
    return Place{k_of(lane, slot / packed, slot), lane / 4};
  });
  layout.c = lay_out(instruction.m, instruction.n, instruction.c, 32, [](int lane, int slot) {
    return Place{lane / 4 + slot / 2 * 8, lane % 4 * 2 + slot % 2};
  });
}

}  // namespace

MatrixLayout::MatrixLayout(Target target, const MatrixInstruction& instruction) {
  if (target.sm != 0) {
    lay_out_nvidia(*this, instruction);
  } else {
    lay_out_amd(*this, target, instruction);
  }
}

}  // namespace wavemm::sim
