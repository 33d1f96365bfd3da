#include "core/gating.hpp"

namespace wavemm {
namespace {

std::int64_t row_stride(const Problem& p) { return round_up(p.n, 4); }
std::int64_t matrices(const Problem& p) {
  return p.fused().grouping == WAVEMM_GROUPS_ALONG_M ? 1 : p.batches;
}

}  // namespace

std::int64_t gate_bytes(const Problem& gated) {
  return matrices(gated) * gated.m * row_stride(gated) * bytes_of(Type::f32);
}

std::array<Problem, 2> halves_of(const Problem& gated, void* gates) {
  alignas(16) static char stand_in;
  const Operand between{gates != nullptr ? gates : &stand_in, Type::f32, row_stride(gated), 1,
                        matrices(gated) > 1 ? gated.m * row_stride(gated) : 0};
  const std::int64_t up_offset = gated.fused().up_offset;

  Problem first = gated.with_fusion([](Fusion& fusion) {
    fusion.up_offset = 0;
    fusion.scale = fusion.amax = nullptr;
  });
  first.d = between;
  first.c.type = Type::f32;

  Problem second = gated.with_fusion([&](Fusion& fusion) {
    fusion.move_to(0, 0, up_offset);
    fusion.up_offset = 0;
    fusion.activation = WAVEMM_NO_ACTIVATION;
    fusion.gates = between;
  });
  second.b = gated.b.from(0, 0, up_offset);
  return {first, second};
}

}  // namespace wavemm
