#include "gpu/packing.hpp"

#include <algorithm>

namespace wavemm::gpu {
namespace {

using kernels::Divisor;
using kernels::Marks;
using kernels::u32;
using Arguments = kernels::PackArguments;

/// As many as leave each thread enough registers.
int blocks_per_unit(const Target& target, const Problem& problem, const Recipe& recipe) {
  const bool copies = recipe.a == problem.a.type && !problem.has_integer_weights() &&
                      recipe.bytes() > 1 && bytes_of(problem.d.type) > 1;
  return std::min(copies ? 8 : 5, target.threads_per_unit() / Arguments::kThreads);
}

u32 count(std::int64_t value) { return static_cast<u32>(value); }

kernels::PackJob job_for(const Problem& problem, const Lines& from, const Lines& to, int planes) {
  const std::int64_t vectors = to.operand.row_stride * bytes_of(to.operand.type) / 16 / planes;
  // A wave that transposes then reads and writes whole sectors of 32 bytes, or nearly.
  const int across = bytes_of(to.operand.type) == 1 ? 2 : 4;
  const std::int64_t piece =
      from.denser_across() ? std::min<std::int64_t>(across, vectors) : vectors;
  const std::int64_t pieces = ceil_div(vectors, piece);
  // hopper takes a stage of each part in turn. For tiled, the small terms come before all others.
  const std::int64_t plane_vectors = planes == 3 ? kernels::HopperShape::kRowBytes / 16 : vectors;
  return {.source = factor_of(problem, from.operand),
          .target = to.operand.data,
          .length = count(from.length),
          .batches = count(to.batches),
          .vectors_per_line = count(vectors),
          .piece_vectors = Divisor::of(count(piece)),
          .lines = Divisor::of(count(to.count)),
          .pieces_per_line = Divisor::of(count(pieces)),
          .plane_vectors = Divisor::of(count(plane_vectors)),
          .chunks = count(ceil_div(piece * pieces * to.count * to.batches, Arguments::kThreads))};
}

}  // namespace

KernelSpec pack_kernel(const Target& target, const Problem& problem, const Recipe& recipe) {
  return {.kind = KernelSpec::Kind::pack,
          .input = recipe.a,
          .input_b = recipe.b,
          .given_a = problem.a.type,
          .given_b = problem.b.type,
          .result = problem.d.type,
          .planes = recipe.planes,
          .blocks_per_unit = blocks_per_unit(target, problem, recipe)};
}

Marks pack(Context& context, const Facts& facts, const Problem& problem, const Recipe& recipe,
           void* marks, Stream stream) {
  Arguments arguments{};
  for (std::size_t i = 0; i < recipe.packed.size(); ++i) {
    if (!recipe.packed[i]) continue;
    kernels::PackJob& job = arguments.jobs[i];
    job = job_for(problem, recipe.given[i], recipe.read[i], i == 2 ? 1 : recipe.planes);
    job.first_block = arguments.blocks;
    arguments.blocks += job.chunks;
  }
  // Past one round of blocks, each takes two chunks: blocks that took all of theirs were slower.
  const u32 round = facts.multiprocessors * blocks_per_unit(facts.target, problem, recipe);
  arguments.blocks = std::max(arguments.blocks / 2, std::min(arguments.blocks, round));
  constexpr u32 kMostBlocks = 1 << 21;  // AMD launches under 2^32 threads.
  arguments.blocks = std::min(arguments.blocks, kMostBlocks);
  if (recipe.planes > 1) {
    // Few blocks leave few marks, and none has to be cleared beforehand.
    const u32 most = round > Marks::kMost ? Marks::kMost : Marks::kMost / round * round;
    arguments.blocks = std::min(arguments.blocks, most);
    arguments.blocks = std::max(arguments.blocks / Marks::kPerLoad, 1U) * Marks::kPerLoad;
    arguments.marks = {static_cast<unsigned char*>(marks), arguments.blocks};
  }
  for (kernels::PackJob& job : arguments.jobs) job.first_block %= arguments.blocks;
  context.launch(
      {pack_kernel(facts.target, problem, recipe), {arguments.blocks, 1, 1}, Arguments::kThreads},
      &arguments, stream);
  return arguments.marks;
}

void copy_operand(Context& context, const Facts& facts, const Problem& copy, Stream stream) {
  Recipe recipe(facts.target, copy, {.gather = 1});
  recipe.a = recipe.b = real_type_of(copy.d.type);
  recipe.given[0] = lines_of_a(copy, true);
  recipe.read[0] = recipe.d;
  recipe.packed[0] = true;
  // The kernel counts vectors in 31 bits, with room for the padding of pieces.
  if (recipe.read[0].bytes() > std::int64_t{16} << 30 || recipe.given[0].length >> 31 != 0) {
    fail(WAVEMM_UNSUPPORTED, "a GPU packs at most 16 GiB in one call, with k under 2^31");
  }
  pack(context, facts, copy, recipe, nullptr, stream);
}

}  // namespace wavemm::gpu
