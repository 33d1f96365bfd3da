#include "gpu/tensor_maps.hpp"

#include <array>

#include "gpu/drivers/cuda.hpp"

namespace wavemm::gpu {
namespace {

using kernels::HopperShape;
using kernels::u32;

u32 batch_mask(const Lines& lines) { return lines.batches == 1 ? 0 : ~0U; }

int element_of(Type type) {
  if (type == Type::tf32)
    return cuda::kTensorTf32;  // This rounds, where the matrix unit would cut.
  const int bytes = bytes_of(type);
  return bytes == 1 ? cuda::kTensorUint8 : bytes == 2 ? cuda::kTensorUint16 : cuda::kTensorUint32;
}

/// A map whose box is `box_rows` swizzled rows of shared memory.
void encode(kernels::TensorMap& map, const Lines& lines, u32 box_rows,
            int promotion = cuda::kTensorPromote128) {
  const int bytes = bytes_of(lines.operand.type);
  const auto wide = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
  const std::array sizes{wide(lines.length), wide(lines.count), wide(lines.batches)};
  const std::array strides{wide(lines.count == 1 ? 16 : lines.operand.row_stride * bytes),
                           wide(lines.batches == 1 ? 16 : lines.operand.batch_stride * bytes)};
  const std::array box{static_cast<u32>(HopperShape::kRowBytes / bytes), box_rows, 1U};
  const std::array element_strides{1U, 1U, 1U};
  cuda::check(cuda::api().encode_tensor_map(&map, element_of(lines.operand.type), sizes.size(),
                                            lines.operand.data, sizes.data(), strides.data(),
                                            box.data(), element_strides.data(), 0,
                                            cuda::kTensorSwizzle128, promotion, 0),
              "describe an operand to the copy engine");
}

/// A box is one block's share of a tile that `peers` blocks need; see hopper::Feed.
void encode_input(kernels::InputMaps& maps, const Lines& input, int tile, int peers,
                  bool read_once) {
  const u32 rows = (input.along_k ? tile : HopperShape::kStep) / peers;
  // What streams past once is bound by DRAM, which is faster if it fetches the next step too.
  const int promotion =
      read_once && input.along_k ? cuda::kTensorPromote256 : cuda::kTensorPromote128;
  encode(maps.full, input, rows, promotion);
  if (input.along_k && input.count % rows != 0)
    encode(maps.last, input, input.count % rows, promotion);
}

/// The copy engine stores whole 16-byte pieces, so it cannot take a row's ragged end.
u32 mapped_cols(const Lines& d) {
  if (!d.mappable()) return 0;
  const int bytes = bytes_of(d.operand.type);
  const int strip = HopperShape::kRowBytes / bytes;
  return d.length * bytes % 16 == 0 ? ~0U : static_cast<u32>(d.length / strip * strip);
}

}  // namespace

kernels::HopperArguments map_operands(const HopperOperands& operands, const Plan& plan,
                                      const Tiling& tiling, Type multiplied) {
  auto [a, b, c, d, before] = operands;
  a.operand.type = b.operand.type = multiplied;
  kernels::HopperArguments arguments{
      .a_batch_mask = batch_mask(a),
      .b_batch_mask = batch_mask(b),
      .c_batch_mask = batch_mask(c),
      .mapped_cols = mapped_cols(d),
      .mapped_cols_before = before.operand.given() ? mapped_cols(before) : 0};
  encode_input(arguments.a_maps, a, plan.tile_m, plan.cluster_n, tiling.patches_n == 1);
  encode_input(arguments.b_maps, b, plan.tile_n >> plan.gated, plan.cluster_m,
               tiling.patches_m == 1);
  if (c.operand.data != nullptr) encode(arguments.c_map, c, plan.tile_m);
  if (arguments.mapped_cols > 0) encode(arguments.d_map, d, HopperShape::kChunkRows);
  if (arguments.mapped_cols_before > 0)
    encode(arguments.before_map, before, HopperShape::kChunkRows);
  return arguments;
}

}  // namespace wavemm::gpu
