#include "gpu/tensor_maps.hpp"

#include <algorithm>

namespace wavemm::gpu {
namespace {

using kernels::HopperShape;
using kernels::u32;

kernels::TensorMap map_of(const Context& context, const Lines& lines, u32 box_rows,
                          bool fetches_ahead = false) {
  const int bytes = bytes_of(lines.operand.type);
  const auto wide = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
  return context.map_of({lines.operand.data,
                         lines.operand.type,
                         {wide(lines.length), wide(lines.count), wide(lines.batches)},
                         {wide(lines.count == 1 ? 16 : lines.operand.row_stride * bytes),
                          wide(lines.batches == 1 ? 16 : lines.operand.batch_stride * bytes)},
                         box_rows,
                         fetches_ahead});
}

/// The copy engine stores whole 16-byte pieces, so it cannot take a row's ragged end.
u32 mapped_cols(const Lines& d) {
  if (!d.mappable()) return 0;
  const int bytes = bytes_of(d.operand.type);
  const int strip = HopperShape::kRowBytes / bytes;
  return d.length * bytes % 16 == 0
             ? ~0U
             : static_cast<u32>(std::max<std::int64_t>(d.length - strip + 1, 0));
}

}  // namespace

kernels::InputMaps maps_of(const Context& context, const Lines& input, int tile, int peers,
                           bool read_once) {
  const u32 rows = (input.along_k ? tile : HopperShape::kStep) / peers;
  // What streams past once is bound by DRAM, which is faster if it fetches the next step too.
  const bool ahead = read_once && input.along_k;
  kernels::InputMaps maps{map_of(context, input, rows, ahead), {}};
  if (input.along_k && input.count % rows != 0)
    maps.last = map_of(context, input, input.count % rows, ahead);
  return maps;
}

kernels::HopperArguments map_operands(const Context& context, const HopperOperands& operands,
                                      const Plan& plan, const Tiling& tiling, Type multiplied) {
  auto [a, b, c, d, before] = operands;
  a.operand.type = b.operand.type = multiplied;
  kernels::HopperArguments arguments{
      .a_batch_mask = batch_mask(a),
      .b_batch_mask = batch_mask(b),
      .c_batch_mask = batch_mask(c),
      .mapped_cols = mapped_cols(d),
      .mapped_cols_before = before.operand.given() ? mapped_cols(before) : 0};
  arguments.a_maps = maps_of(context, a, plan.tile_m, plan.cluster_n, tiling.patches_n == 1);
  arguments.b_maps =
      maps_of(context, b, plan.tile_n >> plan.gated, plan.cluster_m, tiling.patches_m == 1);
  if (c.operand.data != nullptr) arguments.c_map = map_of(context, c, plan.tile_m);
  if (arguments.mapped_cols > 0) arguments.d_map = map_of(context, d, HopperShape::kChunkRows);
  if (arguments.mapped_cols_before > 0)
    arguments.before_map = map_of(context, before, HopperShape::kChunkRows);
  return arguments;
}

}  // namespace wavemm::gpu
