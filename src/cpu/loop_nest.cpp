// The loop nest. A task is one tile of D over one part of k, and packs what it needs for itself.
// Tasks never wait for each other, and a sum's order does not depend on the thread that takes it.
#include "cpu/loop_nest.hpp"

#include <algorithm>
#include <array>

#include "cpu/fused.hpp"
#include "cpu/fused_rows.hpp"
#include "cpu/planner.hpp"
#include "cpu/pool.hpp"
#include "cpu/route.hpp"
#include "cpu/scratch.hpp"
#include "cpu/small.hpp"

namespace wavemm::cpu {
namespace {

/// Elements from an operand's data, or from the matrix's own address if it has one.
Index offset_of(const Operand& x, Index batch, Index row, Index col) {
  return x.offset + (x.indirect ? 0 : batch * x.batch_stride) + row * x.row_stride +
         col * x.col_stride;
}

/// An operand from one element's byte on. One with no data has no strides, and so stays null.
[[gnu::always_inline]] inline Matrix corner(const Operand& x, Index batch, Index row, Index col) {
  void* base = x.indirect ? static_cast<void* const*>(x.data)[batch * x.batch_stride] : x.data;
  const Index bytes = offset_of(x, batch, row, col) * bits_of(x.type) >> 3;
  return {static_cast<std::byte*>(base) + bytes, x.row_stride, x.col_stride};
}

/// The elements that precede an element in its byte.
Index skipped(const Operand& x, Index batch, Index row, Index col) {
  return x.type == Type::i4 ? offset_of(x, batch, row, col) & 1 : 0;
}

/// Writes `rows` by `cols` elements of D, from (row, col) on.
Epilogue epilogue_at(const Problem& p, Index batch, Index row, Index col, Index rows, Index cols,
                     const Matrix& sums) {
  return {.m = rows,
          .n = cols,
          .sums = sums,
          .c = corner(p.c, batch, row, col),
          .d = corner(p.d, batch, row, col),
          .alpha = p.alpha,
          .beta = p.beta,
          .alpha_imag = p.alpha_imag,
          .beta_imag = p.beta_imag,
          .integer_sums = is_integer(p.a.type)};
}

/// Spares small products a division.
Index blocks_in(Index size, Index block) { return size <= block ? 1 : ceil_div(size, block); }

/// Whether a product would be nearly over by the time a sleeping worker woke.
bool is_brief(const Machine& machine, const Problem& p) {
  return estimated_cycles(machine, p) < 300'000;
}

/// A template, so that one thread makes no virtual call.
template <class SomeJob>
void run_job(const Machine& machine, const Problem& p, const SomeJob& job, int threads,
             std::byte* scratch) {
  if (threads > 1) {
    Pool::shared(machine.threads).run(job, threads, scratch, is_brief(machine, p));
  } else {
    job.run(0, job.tasks, scratch);
  }
}

Multiply multiplier(const Routines& routines, Reading b) {
  if (b == Reading::packed) return routines.multiply_packed;
  return b == Reading::rows ? routines.multiply_rows : routines.multiply_columns;
}

Factors factors_of(const Problem& p) {
  return {p.a.type != Type::u8, p.b.type != Type::u8, p.a.conjugate, p.b.conjugate};
}

/// A whole product, read and written in place.
Block whole(const Machine& machine, const Problem& p, Index batch) {
  const Index elements = (p.m + p.n) * p.k + p.m * p.n;
  return {p.m,
          p.n,
          p.k,
          corner(p.a, batch, 0, 0),
          corner(p.b, batch, 0, 0),
          corner(p.c, batch, 0, 0),
          corner(p.d, batch, 0, 0),
          p.alpha,
          p.beta,
          0,
          elements > machine.l2_bytes / static_cast<Index>(sizeof(float)),
          factors_of(p)};
}

/// Products that are one block each and need no scratch, for which the loops would cost more than
/// the arithmetic.
class SingleBlocks final : public Job {
 public:
  SingleBlocks(const Machine& machine, const Problem& problem, Reading b)
      : machine_(machine), p_(problem), multiply_(multiplier(machine.isa[problem.a.type], b)) {
    tasks = p_.batches;
  }

  void run(Index first, Index last, std::byte* /*scratch*/) const noexcept override {
    for (Index batch = first; batch < last; ++batch) multiply_(whole(machine_, p_, batch));
  }

 private:
  const Machine& machine_;
  const Problem& p_;
  Multiply multiply_;
};

/// The tiny kernel. A task is one matrix.
class SmallProducts final : public Job {
 public:
  SmallProducts(const Machine& machine, const Problem& problem)
      : machine_(machine),
        p_(problem),
        product_(machine.isa[p_.a.type], bytes_of(p_.a.type), whole(machine, p_, 0)) {
    tasks = p_.batches;
    scratch_bytes = product_.scratch_bytes();
  }

  void run(Index first, Index last, std::byte* scratch) const noexcept override {
    for (Index batch = first; batch < last; ++batch) {
      Block block = whole(machine_, p_, batch);
      product_.run(block, scratch);
    }
  }

 private:
  const Machine& machine_;
  const Problem& p_;
  SmallProduct product_;
};

void multiply_each_whole(const Machine& machine, const Problem& p, int threads) {
  const SmallProducts products(machine, p);
  const std::size_t bytes = products.scratch_bytes;
  std::byte* scratch = bytes > 0 ? thread_scratch(bytes) : nullptr;
  if (bytes > 0 && scratch == nullptr) return multiply_without_heap(machine, p);
  run_job(machine, p, products, threads, scratch);
}

/// Where a split k leaves its sums: packed matrices, by batch and then by part.
Operand parts_in(const Problem& p, std::byte* memory) {
  return {memory, sum_type(p), p.n, 1, p.m * p.n};
}

class Products final : public Job {
 public:
  Products(const Machine& machine, const Problem& problem, const Plan& plan)
      : machine_(machine),
        p_(problem),
        routines_(machine.isa.for_product(problem.a.type, plan.kernel)),
        pack_b_(machine.isa.for_product(problem.b.type, plan.kernel).pack),
        finish_(machine.isa[problem.d.type].finish),
        route_(problem, plan, routines_),
        multiply_(multiplier(routines_, route_.b)),
        part_k_(plan.split_k > 1 ? round_up(ceil_div(p_.k, plan.split_k), route_.tile_k) : p_.k),
        parts_(blocks_in(p_.k, part_k_)),
        split_(plan.split_k > 1) {
    tasks = p_.batches * parts_ * blocks_in(p_.m, route_.tile_m) * blocks_in(p_.n, route_.tile_n);
    scratch_bytes = route_.scratch_bytes;
  }

  /// The parts of k that need adding afterwards, if any.
  [[nodiscard]] Index parts() const { return split_ ? parts_ : 0; }
  void leave_parts_in(std::byte* memory) { parts_memory_ = memory; }

  void run(Index first, Index last, std::byte* scratch) const noexcept override {
    Task task = first == 0 ? Task{} : task_at(first);
    for (Index count = last - first; count > 0; --count, advance(task)) run(task, scratch);
  }

 private:
  struct Task {
    Index batch = 0, part = 0, row = 0, col = 0;
  };

  [[nodiscard]] Task task_at(Index index) const {
    const Index across = blocks_in(p_.n, route_.tile_n);
    const Index tiles = across * blocks_in(p_.m, route_.tile_m);
    return {.batch = index / tiles / parts_,
            .part = index / tiles % parts_,
            .row = index % tiles / across * route_.tile_m,
            .col = index % across * route_.tile_n};
  }

  void advance(Task& task) const {
    task.col += route_.tile_n;
    if (task.col < p_.n) return;
    task.col = 0;
    task.row += route_.tile_m;
    if (task.row < p_.m) return;
    task.row = 0;
    if (++task.part < parts_) return;
    task.part = 0;
    ++task.batch;
  }

  void run(const Task& task, std::byte* scratch) const {
    const Index first_k = task.part * part_k_;
    const Index end_k = std::min(first_k + part_k_, p_.k);
    const Index end_row = std::min(task.row + route_.tile_m, p_.m);
    const Index strip =
        route_.packs_a || route_.buffers_sums ? routines_.strip_rows : route_.tile_m;
    Block block = whole(machine_, p_, task.batch);
    block.n = std::min(route_.tile_n, p_.n - task.col);
    for (Index depth = first_k; depth < end_k; depth += block.k) {
      block.k = std::min(route_.tile_k, end_k - depth);
      read_b(block, task.batch, depth, task.col, scratch);
      for (Index row = task.row; row < end_row; row += block.m) {
        block.m = std::min(strip, end_row - row);
        read_a(block, task.batch, row, depth, scratch);
        if (routines_.depth_unit > 1) {
          block.next_a = runs_of_a(task.batch, row + strip, std::min(strip, end_row - row - strip),
                                   depth, block.k);
        }
        aim(block, task, row, depth == first_k, scratch);
        multiply_(block);
        if (route_.buffers_sums && depth + block.k == end_k) {
          finish_(epilogue_at(p_, task.batch, row, task.col, block.m, block.n, block.d));
        }
      }
    }
  }

  void read_b(Block& block, Index batch, Index depth, Index col, std::byte* scratch) const {
    block.b = corner(p_.b, batch, depth, col);
    if (route_.b != Reading::packed) return;
    block.b_panel_stride = packed_rows(p_, routines_, block.k) * route_.panel_cols;
    pack_b_({.rows = block.k,
             .cols = block.n,
             .from = block.b,
             .to = scratch,
             .panel_cols = route_.panel_cols,
             .panel_stride = block.b_panel_stride,
             .skipped = skipped(p_.b, batch, depth, col),
             .bits = bits_of(p_.b.type),
             .is_b = true,
             .groups_neighbours = has_native_groups(p_, routines_),
             .factors = block.factors});
    block.b = {scratch, route_.panel_cols, 1};
  }

  void read_a(Block& block, Index batch, Index row, Index depth, std::byte* scratch) const {
    block.a = corner(p_.a, batch, row, depth);
    if (!route_.packs_a) return;
    routines_.pack({.rows = block.m,
                    .cols = block.k,
                    .from = block.a,
                    .to = scratch + route_.a_offset,
                    .panel_cols = route_.a_stride,
                    .skipped = skipped(p_.a, batch, row, depth),
                    .bits = bits_of(p_.a.type),
                    .groups_neighbours = has_native_groups(p_, routines_),
                    .factors = block.factors});
    block.a = {scratch + route_.a_offset, route_.a_stride * routines_.group, 1};
  }

  [[nodiscard]] Runs runs_of_a(Index batch, Index row, Index rows, Index depth, Index k) const {
    if (rows <= 0 || (p_.a.col_stride != 1 && p_.a.row_stride != 1)) return {};
    const auto* data = static_cast<const std::uint8_t*>(corner(p_.a, batch, row, depth).data);
    const Index bits = bits_of(p_.a.type);
    return p_.a.col_stride == 1 ? Runs{data, rows, k * bits / 8, p_.a.row_stride * bits / 8}
                                : Runs{data, k, rows * bits / 8, p_.a.col_stride * bits / 8};
  }

  /// Says where a strip's sums go. Every block along k but the first adds to what is there.
  void aim(Block& block, const Task& task, Index row, bool first, std::byte* scratch) const {
    const bool in_d = !split_ && !route_.buffers_sums;
    if (in_d) {
      block.d = corner(p_.d, task.batch, row, task.col);
    } else if (split_) {
      block.d = corner(parts_in(p_, parts_memory_), task.batch * parts_ + task.part, row, task.col);
    } else {
      const Index offset = route_.keeps_sums ? (row - task.row) * route_.sums_stride : 0;
      block.d = {scratch + route_.sums_offset + offset * route_.sum_bytes, route_.sums_stride, 1};
    }
    block.alpha = in_d ? p_.alpha : 1;
    block.beta = first && in_d ? p_.beta : 1;
    block.c = !first ? block.d : in_d ? corner(p_.c, task.batch, row, task.col) : Matrix{};
  }

  const Machine& machine_;
  const Problem& p_;
  const Routines& routines_;
  void (*pack_b_)(const Packing&);
  void (*finish_)(const Epilogue&);
  Route route_;
  Multiply multiply_;
  Index part_k_, parts_;
  bool split_;
  std::byte* parts_memory_ = nullptr;
};

/// Writes D from the parts of a split k, or from none if k is 0. A task is one row.
class Totals final : public Job {
 public:
  Totals(const Machine& machine, const Problem& problem, Index parts, std::byte* memory)
      : p_(problem),
        finish_(machine.isa[problem.d.type].finish),
        parts_(parts),
        sums_(parts > 0 ? parts_in(problem, memory) : Operand{}) {
    tasks = p_.batches * p_.m;
  }

  void run(Index first, Index last, std::byte* /*scratch*/) const noexcept override {
    while (first < last) {
      const Index batch = first / p_.m;
      const Index row = first % p_.m;
      const Index rows = std::min(last - first, p_.m - row);
      Epilogue epilogue =
          epilogue_at(p_, batch, row, 0, rows, p_.n, corner(sums_, batch * parts_, row, 0));
      epilogue.parts = parts_;
      epilogue.part_stride = sums_.batch_stride;
      finish_(epilogue);
      first += rows;
    }
  }

 private:
  const Problem& p_;
  void (*finish_)(const Epilogue&);
  Index parts_;
  Operand sums_;
};

[[gnu::noinline]] void multiply_in_blocks(const Machine& machine, const Problem& p,
                                          const Plan& plan) {
  Products products(machine, p, plan);
  const Index parts = products.parts();
  const std::size_t bytes =
      products.scratch_bytes + parts * p.batches * p.m * p.n * bytes_of(sum_type(p));
  std::byte* scratch = bytes > 0 ? thread_scratch(bytes) : nullptr;
  if (bytes > 0 && scratch == nullptr) return multiply_without_heap(machine, p);

  std::byte* parts_memory = scratch + products.scratch_bytes;
  products.leave_parts_in(parts_memory);
  run_job(machine, p, products, plan.threads, scratch);
  if (parts > 0) {
    const int threads = is_brief(machine, p) ? 1 : plan.threads;
    run_job(machine, p, Totals(machine, p, parts, parts_memory), threads, nullptr);
  }
}

/// The same as Totals, with one part and a fusion.
class FusedTotals final : public Job {
 public:
  FusedTotals(const Machine& machine, const Problem& problem, std::byte* memory)
      : p_(problem), rows_(machine, problem), sums_(parts_in(problem, memory)) {
    tasks = p_.batches * p_.m;
  }

  void run(Index first, Index last, std::byte* /*scratch*/) const noexcept override {
    for (; first < last; ++first) {
      for (Index col = 0; col < p_.n; col += FusedRows::kMostCols) {
        const Part part{
            first / p_.m, first % p_.m, col, 1, 1, std::min(FusedRows::kMostCols, p_.n - col)};
        rows_.finish(part, corner(sums_, part.batch, part.row, col).data, nullptr, p_.n);
      }
    }
  }

 private:
  const Problem& p_;
  FusedRows rows_;
  Operand sums_;
};

}  // namespace

void multiply_as_given(const Machine& machine, const Problem& p, const Plan& plan) {
  if (p.k == 0) return run_job(machine, p, Totals(machine, p, 0, nullptr), plan.threads, nullptr);
  const Reading b = Route::reading_of_b(p, plan.kernel);
  const bool one_block =
      p.m <= plan.tile_m && p.n <= plan.tile_n && p.k <= plan.tile_k && plan.split_k <= 1;
  if (one_block && b != Reading::packed && Route::reads_a_in_place(p, machine.isa[p.a.type], b) &&
      Route::can_sum_in_d(p)) {
    run_job(machine, p, SingleBlocks(machine, p, b), plan.threads, nullptr);
  } else {
    multiply_in_blocks(machine, p, plan);
  }
}

void multiply(const Machine& machine, const Problem& problem, const Plan& plan) {
  if (problem.fusion) {
    multiply_fused(machine, problem, plan);
  } else if (plan.kernel == Kernel::tiny) {
    multiply_each_whole(machine, problem, plan.threads);
  } else if (problem.k > 0 && transposes(problem, plan.kernel,
                                         machine.isa.for_product(problem.a.type, plan.kernel))) {
    multiply_as_given(machine, problem.transposed(), plan);
  } else {
    multiply_as_given(machine, problem, plan);
  }
}

[[gnu::cold, gnu::noinline]] void multiply_without_heap(const Machine& machine, const Problem& p) {
  if (p.k == 0) return Totals(machine, p, 0, nullptr).run(0, p.batches * p.m, nullptr);
  constexpr Plan kPlan{.kernel = Kernel::blocked, .tile_m = 12, .tile_n = 32, .tile_k = 64};
  // A packed c64 takes four times the room of an f64.
  constexpr Plan kComplexPlan{.kernel = Kernel::blocked, .tile_m = 12, .tile_n = 16, .tile_k = 16};
  constexpr std::size_t kPadding = 16;
  constexpr std::size_t kElements = std::size_t{kPlan.tile_k} * kPlan.tile_n +
                                    kPlan.tile_m * (kPlan.tile_k + kPlan.tile_n + 2 * kPadding);
  alignas(kCacheLineBytes) std::array<std::byte, kElements * sizeof(double)> scratch;
  const Products products(machine, p, is_complex(p.a.type) ? kComplexPlan : kPlan);
  products.run(0, products.tasks, scratch.data());
}

void finish(const Machine& machine, const Problem& problem, std::byte* sums) {
  const int threads = threads_to_move(
      machine, problem.batches * problem.m * problem.n * bytes_of(sum_type(problem)));
  if (problem.fusion)
    return run_job(machine, problem, FusedTotals(machine, problem, sums), threads, nullptr);
  run_job(machine, problem, Totals(machine, problem, 1, sums), threads, nullptr);
}

}  // namespace wavemm::cpu
