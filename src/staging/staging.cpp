#include "staging/staging.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/number.hpp"
#include "cpu/copy.hpp"
#include "cpu/loop_nest.hpp"

namespace wavemm::staging {
namespace {

using Index = std::int64_t;

/// A panel of B stays while those of A and of the sums take turns in two areas each.
constexpr int kAreaOfB = 0, kAreasOfA = 1, kAreasOfSums = 3;

/// Past this, the areas are freed after each product.
constexpr std::size_t kKeptBytes = std::size_t{1} << 30;

Index elements_in(const Part& part) { return part.batches * part.rows * part.cols; }

/// Where a slice starts in a packed copy of the whole.
Index offset_in(const Part& whole, const Part& slice) {
  return ((slice.batch - whole.batch) * whole.rows + slice.row - whole.row) * whole.cols +
         slice.col - whole.col;
}

Operand packed(Operand x, Type type, const Part& part) {
  x.type = type;
  x.row_stride = part.rows > 1 ? part.cols : 0;
  x.col_stride = part.cols > 1 ? 1 : 0;
  x.batch_stride = part.batches > 1 ? part.rows * part.cols : 0;
  return x;
}

/// Rows change fastest.
template <class Visit>
void for_each_part(const Part& whole, const Part& size, const Visit& visit) {
  for (Index batch = 0; batch < whole.batches; batch += size.batches) {
    for (Index col = 0; col < whole.cols; col += size.cols) {
      for (Index row = 0; row < whole.rows; row += size.rows) {
        visit({whole.batch + batch, whole.row + row, whole.col + col,
               std::min(size.batches, whole.batches - batch), std::min(size.rows, whole.rows - row),
               std::min(size.cols, whole.cols - col)});
      }
    }
  }
}

/// The fewest parts of at most `most`, made equal in whole tiles where there is room for those.
Index even_part(Index size, Index most) {
  constexpr Index kTile = 256;
  if (size <= most || most < kTile) return std::min(size, most);
  return round_up(ceil_div(size, ceil_div(size, most / kTile * kTile)), kTile);
}

void free_areas(Remote& remote) {
  for (int area = 0; area < Remote::kAreas; ++area) remote.resize(area, 0);
}

std::size_t held_by(const Remote& remote) {
  std::size_t bytes = 0;
  for (int area = 0; area < Remote::kAreas; ++area) bytes += remote.size_of(area);
  return bytes;
}

}  // namespace

std::size_t memory_limit(std::size_t device_bytes) {
  const std::string_view text = environment("WAVEMM_DEVICE_MIB");
  if (text.empty()) return device_bytes / 2;
  const int mebibytes = parse_number<int>(text).value_or(0);
  if (mebibytes <= 0) {
    fail(WAVEMM_INVALID_ARGUMENT, "WAVEMM_DEVICE_MIB is '{}', not a positive integer", text);
  }
  return std::min(device_bytes, static_cast<std::size_t>(mebibytes) << 20);
}

Staging::Staging(const cpu::Machine& host, const Problem& problem)
    : host_(host), p_(problem), sum_(wide_sum_of(problem.a.type)) {}

void Staging::run(Remote& remote, const Limits& limits, const Plan* plan) {
  limits_ = limits;
  if (p_.k == 0) return cpu::multiply(host_, p_, {.threads = 1});
  try {
    remote.use([&] {
      reserve(remote);
      run_panels(remote, plan);
      if (held_by(remote) > kKeptBytes) free_areas(remote);
    });
  } catch (const Error& error) {
    if (finished_slices_ == 0) throw;
    throw Error(WAVEMM_DEVICE_ERROR, error.what());
  }
}

void Staging::run_panels(Remote& remote, const Plan* plan) {
  std::optional<Part> previous;
  int turn = 0;
  Operand b;
  for_each_panel([&](const Part& panel) {
    const Operand a = upload(remote, kAreasOfA + turn, p_.a,
                             {panel.batch, panel.row, 0, panel.batches, panel.rows, p_.k});
    remote.await_product();
    if (panel.row == 0) {
      b = upload(remote, kAreaOfB, p_.b,
                 {panel.batch, 0, panel.col, panel.batches, p_.k, panel.cols});
    }
    const Operand sums = packed(remote.operand_in(kAreasOfSums + turn), sum_, panel);
    Problem product{panel.rows, panel.cols, p_.k, panel.batches, a, b, {.type = sum_}, sums};
    product.math = p_.math;
    remote.multiply(normalised(product), plan);
    turn ^= 1;
    if (previous) finish(remote, kAreasOfSums + turn, *previous);
    previous = panel;
  });
  remote.await_product();
  finish(remote, kAreasOfSums + (turn ^ 1), *previous);
}

void Staging::for_each_unfinished(const std::function<void(const Problem&)>& visit) const {
  if (finished_slices_ == 0) return visit(p_);
  Index index = 0;
  for_each_panel([&](const Part& panel) {
    for_each_slice(panel, sum_, [&](const Part& slice) {
      if (index++ >= finished_slices_) visit(part_of(p_, slice));
    });
  });
}

void Staging::reserve(Remote& remote) {
  for (std::size_t limit = limits_.device_bytes; choose_panel(limit); limit /= 2) {
    const auto input = static_cast<std::size_t>(panel_.batches * p_.k * bytes_of(p_.a.type));
    const auto sums = static_cast<std::size_t>(elements_in(panel_) * bytes_of(sum_));
    const std::array sizes{input * panel_.cols, input * panel_.rows, input * panel_.rows, sums,
                           sums};
    std::size_t if_kept = 0;
    for (int area = 0; area < Remote::kAreas; ++area) {
      if_kept += std::max(sizes.at(area), remote.size_of(area));
    }
    try {
      if (if_kept > limit) free_areas(remote);
      for (int area = 0; area < Remote::kAreas; ++area) {
        if (remote.size_of(area) < sizes.at(area)) remote.resize(area, sizes.at(area));
      }
      return;
    } catch (const Error& error) {
      if (error.status() != WAVEMM_OUT_OF_MEMORY) throw;
      free_areas(remote);
    }
  }
  fail(WAVEMM_OUT_OF_MEMORY, "the device's memory has no room for lines of k = {}", p_.k);
}

/// B may take half of the memory, since each further panel of it costs another copy of A.
bool Staging::choose_panel(std::size_t bytes) {
  constexpr Index kFewestRows = 512, kMostRows = 4096, kPanelsToOverlap = 6;
  const auto eighth = static_cast<Index>(bytes / 8);
  const Index line = p_.k * bytes_of(p_.a.type), sum = bytes_of(sum_);
  if (eighth < std::max(line, sum)) return false;
  const Index useful_rows = std::clamp(p_.m / kPanelsToOverlap, kFewestRows, kMostRows);
  const Index least_rows = std::min({p_.m, eighth / line, eighth / sum, kFewestRows});
  const Index cols = even_part(p_.n, std::min(4 * eighth / line, eighth / sum / least_rows));
  const Index rows = even_part(p_.m, std::min(useful_rows, eighth / std::max(line, cols * sum)));
  panel_ = {.batches = 1, .rows = rows, .cols = cols};
  if (rows == p_.m && cols == p_.n) {
    const Index room = std::min(eighth, static_cast<Index>(4 * limits_.slot_bytes));
    const Index largest = std::max({rows * line, cols * line, rows * cols * sum});
    panel_.batches = std::clamp<Index>(room / largest, 1, p_.batches);
  }
  return true;
}

void Staging::for_each_panel(const Visit& visit) const {
  for_each_part({.batches = p_.batches, .rows = p_.m, .cols = p_.n}, panel_, visit);
}

/// Each slice fits a slot, and is contiguous in a packed copy of the whole.
void Staging::for_each_slice(const Part& whole, Type type, const Visit& visit) const {
  const Index most = static_cast<Index>(limits_.slot_bytes) / bytes_of(type);
  for_each_part(whole,
                {.batches = std::max<Index>(most / (whole.rows * whole.cols), 1),
                 .rows = std::max<Index>(most / whole.cols, 1),
                 .cols = most},
                visit);
}

/// The copy keeps the operand's order, and a matrix that serves the whole batch travels once.
Operand Staging::upload(Remote& remote, int area, const Operand& x, Part part) const {
  if (x.batch_stride == 0) part.batches = 1;
  const bool by_columns =
      part.rows > 1 && (part.cols == 1 || std::abs(x.row_stride) < std::abs(x.col_stride));
  const Operand lines = by_columns ? x.transposed() : x;
  if (by_columns) part = {part.batch, part.col, part.row, part.batches, part.cols, part.rows};

  const Index bytes = bytes_of(x.type);
  int slot = 0;
  for_each_slice(part, x.type, [&](const Part& slice) {
    remote.await_slot(slot);
    cpu::copy_operand(host_, {.m = slice.rows,
                              .n = slice.cols,
                              .k = slice.cols,
                              .batches = slice.batches,
                              .a = lines.from(slice.batch, slice.row, slice.col),
                              .d = {remote.slot(slot), x.type}});
    remote.upload(slot, area, offset_in(part, slice) * bytes, elements_in(slice) * bytes);
    slot = (slot + 1) % Remote::kSlots;
  });
  for (slot = 0; slot < Remote::kSlots; ++slot) remote.await_slot(slot);

  Operand copy = packed(remote.operand_in(area), x.type, part);
  copy.conjugate = x.conjugate;
  return by_columns ? copy.transposed() : copy;
}

void Staging::finish(Remote& remote, int area, const Part& panel) {
  std::vector<Part> slices;
  for_each_slice(panel, sum_, [&](const Part& slice) { slices.push_back(slice); });
  const Index bytes = bytes_of(sum_), count = std::ssize(slices);
  const auto slot_of = [](Index index) { return static_cast<int>(index % Remote::kSlots); };
  for (Index done = 0, started = 0; done < count; ++done, ++finished_slices_) {
    for (; started < std::min(count, done + Remote::kSlots); ++started) {
      remote.download(slot_of(started), area, offset_in(panel, slices[started]) * bytes,
                      elements_in(slices[started]) * bytes);
    }
    remote.await_slot(slot_of(done));
    cpu::finish(host_, part_of(p_, slices[done]), remote.slot(slot_of(done)));
  }
}

}  // namespace wavemm::staging
