#include "harness/reference.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <mutex>
#include <span>

#include "core/types.hpp"
#include "harness/tolerance.hpp"

namespace wavemm::harness {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t kBlockSide = 64;
constexpr std::int64_t kBlockDepth = 128;
constexpr std::int64_t kLanes = 4;
constexpr std::int64_t kElementsPerTask = 1 << 15;

struct Sums {
  double products = 0, squares = 0;

  void operator+=(const Sums& other) {
    products += other.products;
    squares += other.squares;
  }
};

/// `depth` is a multiple of kLanes.
Sums dot(const double* a, const double* b, std::int64_t depth) {
  using Pair = double __attribute__((vector_size(16), aligned(8)));
  Pair low{}, high{}, low_squares{}, high_squares{};
  for (std::int64_t p = 0; p < depth; p += kLanes) {
    const Pair first = Pair{a[p], a[p + 1]} * Pair{b[p], b[p + 1]};
    const Pair second = Pair{a[p + 2], a[p + 3]} * Pair{b[p + 2], b[p + 3]};
    low += first;
    high += second;
    low_squares += first * first;
    high_squares += second * second;
  }
  low += high;
  low_squares += high_squares;
  return {low[0] + low[1], low_squares[0] + low_squares[1]};
}

/// Up to kBlockDepth columns of some rows of a matrix, as doubles padded to whole lanes.
class Panel {
 public:
  void read(const Matrix& matrix, std::span<const std::int64_t> rows, std::int64_t batch,
            std::int64_t first_col, std::int64_t depth) {
    depth_ = round_up(depth, kLanes);
    values_.assign(rows.size() * depth_, 0);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      load(matrix.type, matrix.at(rows[i], first_col, batch), matrix.col_stride, depth,
           &values_[i * depth_]);
    }
  }

  [[nodiscard]] Sums times(std::int64_t row, const Panel& other, std::int64_t other_row) const {
    return dot(&values_[row * depth_], &other.values_[other_row * depth_], depth_);
  }

 private:
  std::vector<double> values_;
  std::int64_t depth_ = 0;
};

std::span<const std::int64_t> block_at(const std::vector<std::int64_t>& all, std::int64_t first) {
  return std::span(all).subspan(first, std::min(kBlockSide, std::ssize(all) - first));
}

/// The sums of each sampled element of A * B.
std::vector<Sums> multiply(const Matrix& a, const Matrix& b, const Sample& sample) {
  const std::int64_t k = a.cols;
  if (sample.size() == 0 || k == 0) return std::vector<Sums>(sample.size());
  const std::int64_t row_blocks = ceil_div(std::ssize(sample.rows), kBlockSide);
  const std::int64_t col_blocks = ceil_div(std::ssize(sample.cols), kBlockSide);
  const std::int64_t blocks = row_blocks * col_blocks * std::ssize(sample.batches);
  // A small output with a deep k keeps the cores busy only if k is sliced too.
  const std::int64_t slice_depth = round_up(ceil_div(k, ceil_div(64, blocks)), 8 * kBlockDepth);
  const std::int64_t slices = ceil_div(k, slice_depth);
  const std::int64_t task_cost = sample.size() / blocks * (std::min(k, slice_depth) + 16);

  std::vector<Sums> sums(slices * sample.size());
  const auto run_task = [&](std::int64_t task, Panel& a_panel, Panel& b_panel) {
    const std::int64_t slice = task / blocks;
    const std::int64_t row = task % row_blocks * kBlockSide;
    const std::int64_t col = task / row_blocks % col_blocks * kBlockSide;
    const std::int64_t batch = task % blocks / (row_blocks * col_blocks);
    const auto rows = block_at(sample.rows, row);
    const auto cols = block_at(sample.cols, col);
    const std::int64_t end = std::min(k, (slice + 1) * slice_depth);
    for (std::int64_t p = slice * slice_depth; p < end; p += kBlockDepth) {
      const std::int64_t depth = std::min(kBlockDepth, end - p);
      a_panel.read(a, rows, sample.batches[batch], p, depth);
      b_panel.read(b.transposed(), cols, sample.batches[batch], p, depth);
      for (std::int64_t j = 0; j < std::ssize(cols); ++j) {
        Sums* column = &sums[slice * sample.size() + sample.index(row, col + j, batch)];
        for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
          column[i] += a_panel.times(i, b_panel, j);
        }
      }
    }
  };
  parallel_for(blocks * slices, ceil_div(1 << 20, task_cost), [&](auto task, auto end) {
    Panel a_panel;
    Panel b_panel;
    for (; task < end; ++task) run_task(task, a_panel, b_panel);
  });
  for (std::int64_t i = sample.size(); i < std::ssize(sums); ++i)
    sums[i % sample.size()] += sums[i];
  sums.resize(sample.size());
  return sums;
}

struct Place {
  std::int64_t row, col, batch;
};

Place position_of(std::int64_t index, std::int64_t rows, std::int64_t cols) {
  return {index % rows, index / rows % cols, index / rows / cols};
}

Place place_of(std::int64_t index, const Sample& sample) {
  const Place at = position_of(index, std::ssize(sample.rows), std::ssize(sample.cols));
  return {sample.rows[at.row], sample.cols[at.col], sample.batches[at.batch]};
}

std::string describe(const Matrix& d, const Place& at) {
  return fmt::format("D({}, {}) of batch {} is {}", at.row, at.col, at.batch,
                     d.get(at.row, at.col, at.batch));
}

/// The largest of the errors that many threads report, and the first element that has it.
class Worst {
 public:
  void report(double element_error, std::int64_t element) {
    const std::scoped_lock lock(mutex_);
    if (element_error > error || (element_error == error && element < index)) {
      error = element_error;
      index = element;
    }
  }

  double error = 0;
  std::int64_t index = 0;

 private:
  std::mutex mutex_;
};

template <class Bits, class IsUnwritten>
Verdict scan(const Matrix& d, const IsUnwritten& is_unwritten) {
  Worst worst;
  for_each_run(d, [&](const Run run) {
    const auto* elements = reinterpret_cast<const Bits*>(run.first);
    Bits found = 0;  // No early exit, so that the loop vectorises.
    for (std::int64_t i = 0; i < run.count; ++i) found |= is_unwritten(elements[i * run.stride]);
    if (found == 0) return;
    std::int64_t i = 0;
    while (!is_unwritten(elements[i * run.stride])) ++i;
    worst.report(kInfinity, run.index + i * run.index_step);
  });
  if (worst.error == 0) return {};
  return {worst.error,
          describe(d, position_of(worst.index, d.rows, d.cols)) + ": unwritten, or not a number"};
}

Verdict scan_for_unwritten(const Matrix& d) {
  if (d.type == Type::i8) return {};  // Any byte may be a result.
  return with_bits_of(d.type, [&]<class Bits>(Bits) {
    constexpr Bits kOnes = std::numeric_limits<Bits>::max();
    if (facts(d.type).integer()) {
      const auto pattern = static_cast<Bits>(kOnes / 0xff * unwritten_byte(d.type));
      return scan<Bits>(d, [=](Bits bits) { return bits == pattern; });
    }
    const auto largest = static_cast<Bits>(largest_bits(d.type));
    return scan<Bits>(d, [=](Bits bits) { return static_cast<Bits>(bits & kOnes / 2) > largest; });
  });
}

bool same(double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); }

double error_of(double found, double value, double tolerance, Type type) {
  if (!std::isfinite(value)) return same(found, rounded(type, value)) ? 0 : kInfinity;
  if (std::isfinite(found)) return std::abs(found - value) / tolerance;
  const bool may_overflow = same(found, rounded(type, value + std::copysign(tolerance, value)));
  return may_overflow ? 0 : kInfinity;
}

}  // namespace

Reference::Reference(const Product& product, int truncating_sum_step, double budget)
    : sample_(product.d.rows, product.d.cols, product.a.cols, product.d.batches, budget),
      whole_(sample_.size() == product.d.rows * product.d.cols * product.d.batches),
      expected_(sample_.size()) {
  const std::vector<Sums> sums = product.alpha == 0 ? std::vector<Sums>(sample_.size())
                                                    : multiply(product.a, product.b, sample_);
  const Tolerance tolerance(product, truncating_sum_step);
  const bool saturates = facts(product.d.type).integer();
  parallel_for(sample_.size(), kElementsPerTask, [&](std::int64_t i, std::int64_t end) {
    for (; i < end; ++i) {
      double scaled_c = 0;
      if (product.beta != 0) {
        const Place at = place_of(i, sample_);
        scaled_c = product.beta * product.c.get(at.row, at.col, at.batch);
      }
      const double value = (product.a.cols == 0 ? 0 : product.alpha * sums[i].products) + scaled_c;
      expected_[i] = {saturates ? rounded(product.d.type, value) : value,
                      tolerance.of(sums[i].products, sums[i].squares, scaled_c)};
    }
  });
}

Verdict Reference::compare(const Matrix& d, bool exact) const {
  if (!whole_) {
    if (Verdict verdict = scan_for_unwritten(d); !verdict.ok()) return verdict;
  }
  const auto error_at = [&](std::int64_t i) {
    const Place at = place_of(i, sample_);
    const double found = d.get(at.row, at.col, at.batch);
    const auto [value, tolerance] = expected_[i];
    if (exact) return same(found, rounded(d.type, value)) ? 0 : kInfinity;
    return error_of(found, value, tolerance, d.type);
  };
  Worst worst;
  std::atomic<std::int64_t> wrong = 0;
  parallel_for(sample_.size(), kElementsPerTask, [&](std::int64_t i, std::int64_t end) {
    double largest = 0;
    std::int64_t wrong_here = 0;
    for (; i < end; ++i) {
      const double error = error_at(i);
      if (error > 1) ++wrong_here;
      if (error <= largest) continue;
      largest = error;
      worst.report(error, i);
    }
    wrong += wrong_here;
  });
  if (wrong == 0) return {worst.error};
  const auto [value, tolerance] = expected_[worst.index];
  return {worst.error, fmt::format("{}, not {} +- {:.3g}; {} of {} checked elements are wrong",
                                   describe(d, place_of(worst.index, sample_)), value,
                                   exact ? 0 : tolerance, wrong.load(), sample_.size())};
}

}  // namespace wavemm::harness
