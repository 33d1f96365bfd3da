#include "gpu/small_launch.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "gpu/small_plans.hpp"

namespace wavemm::gpu {
namespace {

using kernels::Divisor;
using kernels::SmallShape;
using kernels::SmallWalk;
using kernels::u32;

int at_most(int most, std::int64_t size) {
  return static_cast<int>(std::min<std::int64_t>(size, most));
}

Divisor divisor(int value) { return Divisor::of(std::max(value, 1)); }

/// The elements in 16 bytes, or else in 4, if every tile's rows are whole, aligned pieces of that.
int piece_elements(const Lines& lines, int row_elements) {
  const Operand& operand = lines.operand;
  // The addresses in an array of pointers are known only to the GPU.
  if (operand.col_stride != 1 || operand.indirect) return 1;
  const int bytes = bytes_of(operand.type);
  const auto all =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(operand.data) / bytes) |
      operand.row_stride | operand.batch_stride | lines.length | row_elements;
  for (const int piece : {16 / bytes, std::max(4 / bytes, 1)}) {
    if (all % piece == 0) return piece;
  }
  return 1;
}

/// The least pitch from `least` on that is as far from a multiple of `width` as `stride` is.
int congruent(int least, std::int64_t stride, int width) {
  return least + static_cast<int>((stride - least) & (width - 1));
}

std::int64_t elements_to(const Operand& x) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(x.data) / bytes_of(x.type)) +
         x.offset;
}

/// A complex number need only be aligned to its parts.
bool is_dense_and_whole(const Operand& x) {
  return !x.indirect && x.col_stride == 1 &&
         reinterpret_cast<std::uintptr_t>(x.data) % bytes_of(x.type) == 0;
}

int store_width(const Problem& problem, const SmallShape& shape) {
  return std::min(shape.widest_store(), 16 / bytes_of(problem.d.type));
}

kernels::SmallPrefetch prefetch_of_c(const Problem& problem, const SmallShape& shape) {
  const Operand& c = problem.c;
  if (!problem.reads_c() || c.indirect || (c.col_stride != 1 && problem.n > 1)) return {};
  // A row may start anywhere in the bytes that a prefetch brings.
  const int to_last = (at_most(shape.tile_n, problem.n) - 1) * bytes_of(c.type);
  return {static_cast<u32>(bytes_of(real_type_of(c.type))),
          divisor(static_cast<int>(ceil_div(to_last, kernels::SmallPrefetch::kBytes)) + 1)};
}

}  // namespace

KernelSpec small_kernel(const Target& target, const Problem& problem, const Plan& plan) {
  const SmallShape shape = small_shape(target, problem, plan);
  return {.kind = plan.kernel == Kernel::tiny ? KernelSpec::Kind::tiny : KernelSpec::Kind::thin,
          .input = problem.a.type,
          .input_b = problem.b.type,
          .sum = wide_sum_of(problem.a.type),
          .result = result_class_of(problem.d.type),
          .dense_k_a = shape.dense_k_a,
          .dense_k_b = shape.dense_k_b,
          .conjugates_a = shape.complex && problem.a.conjugate,
          .conjugates_b = shape.complex && problem.b.conjugate,
          .tile_m = shape.tile_m,
          .tile_n = shape.tile_n,
          .tile_k = shape.tile_k,
          .stages = shape.stages,
          .share_m = shape.share_m,
          .share_n = shape.share_n,
          .matrices = shape.matrices,
          .threads = shape.threads,
          .planned_shared_bytes = shape.shared_bytes(),
          .blocks_per_unit = target.is_nvidia() ? small_blocks_per_unit(target, shape) : 1,
          .fma = shape.fma,
          .steps = steps_when_running(problem)};
}

SmallWalk small_walk(const Problem& problem, const SmallShape& shape, bool of_b) {
  const Lines lines = whole_lines(problem, of_b);
  const Operand& operand = lines.operand;
  const kernels::SmallStage stage = shape.stage(of_b);
  const std::int64_t bytes = stage.element_bytes;
  const std::int64_t per_matrix = operand.indirect ? sizeof(void*) : bytes;
  const kernels::Strided in_bytes{operand.data,
                                  operand.row_stride * bytes,
                                  operand.col_stride * bytes,
                                  operand.batch_stride * per_matrix,
                                  operand.offset * bytes,
                                  operand.indirect};
  if (shape.stages == 0) {
    SmallWalk walk{};
    walk.bytes = in_bytes;
    walk.threads = shape.threads;
    return walk;
  }
  const int piece = piece_elements(lines, stage.row_elements);

  // By SmallWalk::Axis.
  const std::array sizes{at_most(stage.row_elements, lines.length) / piece,
                         at_most(stage.rows, lines.count),
                         at_most(shape.matrices, problem.batches)};
  const std::array global{piece * operand.col_stride, operand.row_stride, operand.batch_stride};
  const std::array shared{piece * stage.element_bytes, stage.row_bytes(), stage.matrix_bytes()};
  const auto reach = [&](int axis) {
    return std::min(shape.threads / (sizes[0] * sizes[1] * sizes[2] / sizes[axis]), sizes[axis]);
  };
  constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();
  const auto cost = [&](int axis) {
    if (reach(axis) == 0 || (axis == 2 && (operand.indirect || shape.matrices == 1))) return kNever;
    // Neighbouring threads should read whole sectors, if a row has any.
    const bool scattered = axis == 0 && reach(0) < sizes[0] && reach(0) * shared[0] < 32;
    return ceil_div(sizes[axis], reach(axis)) * (scattered ? 4 : 1);
  };
  const int axis = std::ranges::min({2, 1, 0}, {}, cost);
  if (cost(axis) == kNever) return {};
  std::array box = sizes;
  box[axis] = reach(axis);
  return {.bytes = in_bytes,
          .step_bytes =
              (lines.along_k ? operand.col_stride : operand.row_stride) * bytes * shape.tile_k,
          .hop_global_bytes = box[axis] * global[axis] * bytes,
          .piece_elements = static_cast<u32>(piece),
          .pieces = divisor(box[0]),
          .rows = divisor(box[1]),
          .threads = static_cast<u32>(box[0] * box[1] * box[2]),
          .axis = static_cast<SmallWalk::Axis>(axis),
          .hop = divisor(box[axis] * (axis == 0 ? piece : 1)),
          .hop_shared_bytes = static_cast<u32>(box[axis] * shared[axis])};
}

kernels::SmallImage small_image(const Problem& problem, const SmallShape& shape) {
  const Operand& d = problem.d;
  const int widest = shape.widest_store();
  const int width = store_width(problem, shape);
  const int rows = at_most(shape.tile_m, problem.m), cols = at_most(shape.tile_n, problem.n);
  const auto origin =
      d.indirect ? 0U
                 : static_cast<u32>(reinterpret_cast<std::uintptr_t>(d.data) / bytes_of(d.type));
  const std::int64_t batch_stride = d.indirect ? 0 : d.batch_stride;
  const std::int64_t tile_stride = problem.n > cols ? cols : 0;
  const bool aligned =
      (origin | d.offset | d.row_stride | batch_stride | problem.n | tile_stride) % width == 0;

  // Joined rows have no padding, so they meet in banks. Aligned ones gain nothing by it.
  const auto for_c_and_d = [&](auto holds) {
    return holds(d) && (!problem.reads_c() || holds(problem.c));
  };
  // Fused steps need each element's row.
  const bool joins_rows =
      !aligned && !problem.fusion && problem.n == cols && for_c_and_d([&](const Operand& x) {
        return x.col_stride == 1 && (problem.m == 1 || x.row_stride == cols);
      });
  const bool joins_matrices = joins_rows && problem.m == rows && for_c_and_d([&](const Operand& x) {
                                return !x.indirect && x.batch_stride == std::int64_t{rows} * cols;
                              });

  // An odd number of pieces from one row or matrix to the next spreads them over the banks.
  const auto pitch = [&](int least, std::int64_t stride) {
    const int exact = congruent(least, stride, widest);
    return exact == least && exact % (2 * widest) == 0 ? exact + widest : exact;
  };
  const int row_pitch = joins_rows ? cols : pitch(cols, d.row_stride);
  const int longest = cols * (joins_rows ? rows : 1) *
                      (joins_matrices ? at_most(shape.matrices, problem.batches) : 1);
  return {.origin = origin,
          .row_pitch = static_cast<u32>(row_pitch),
          .matrix_pitch = static_cast<u32>(joins_matrices ? rows * cols
                                                          : pitch(rows * row_pitch, batch_stride)),
          .joins_rows = joins_rows,
          .joins_matrices = joins_matrices,
          .runs = divisor(joins_rows ? 1 : rows),
          .pieces = divisor(longest / width),
          .ends = divisor(std::min(2 * width - 2, longest)),
          .width = divisor(width),
          .has_ends = !aligned};
}

kernels::SmallComb small_comb(const Problem& problem, const SmallShape& shape,
                              const kernels::SmallImage& image) {
  const Operand& d = problem.d;
  const Operand& c = problem.reads_c() ? problem.c : d;
  const int width = store_width(problem, shape);
  const std::int64_t differences = (elements_to(c) - elements_to(d)) |
                                   (c.row_stride - d.row_stride) |
                                   (c.batch_stride - d.batch_stride);
  if (!shape.combs() || !is_dense_and_whole(c) || !is_dense_and_whole(d) ||
      differences % width != 0)
    return {};
  const int pieces = static_cast<int>(image.pieces.value);
  if (image.joins_rows) {
    const int hop = shape.threads * width;
    return {static_cast<u32>(std::min(pieces, shape.threads)), hop, static_cast<u32>(hop), hop,
            hop};
  }
  // Rows this far apart have heads of the same length.
  const int period = width / static_cast<int>(std::gcd(d.row_stride, width));
  const int hop = std::max(shape.threads / pieces / period, 1) * period;
  const int parts = shape.complex ? 2 : 1;
  return {static_cast<u32>(pieces * hop), hop, hop * image.row_pitch, hop * parts * c.row_stride,
          hop * parts * d.row_stride};
}

void multiply_by_small(Context& context, const Facts& facts, const Problem& problem,
                       const Plan& plan, const Tiling& tiling, const kernels::Output& output,
                       Stream stream) {
  const SmallShape shape = small_shape(facts.target, problem, plan);
  const kernels::SmallImage image = small_image(problem, shape);
  const kernels::SmallArguments arguments{.a = small_walk(problem, shape, false),
                                          .b = small_walk(problem, shape, true),
                                          .k = problem.k,
                                          .batches = problem.batches,
                                          .schedule = tiling.schedule(),
                                          .image = image,
                                          .comb = small_comb(problem, shape, image),
                                          .c_prefetch = prefetch_of_c(problem, shape),
                                          .output = output,
                                          .early_blocks = static_cast<u32>(tiling.resident)};
  context.launch(
      {small_kernel(facts.target, problem, plan), {arguments.schedule.jobs, 1, 1}, shape.threads},
      &arguments, stream);
}

}  // namespace wavemm::gpu
