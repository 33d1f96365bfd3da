// AArch64's NEON. Its dot products are in assembly, since among this file's flags they would let
// the compiler use them anywhere.
#include <arm_neon.h>

#include "cpu/isa/instantiate.hpp"
#include "cpu/isa/portable.hpp"

namespace wavemm::cpu {
namespace {

struct Neon : PortableTraits<Neon> {
  static constexpr int kRegisters = 32;

  static Floats fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
  static Doubles fma(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }
  static Words add_pairs(Words a, Words b, Words c) {
    const int16x8_t x = vreinterpretq_s16_u32(a), y = vreinterpretq_s16_u32(b);
    const int32x4_t low = vmull_s16(vget_low_s16(x), vget_low_s16(y));
    return vaddq_u32(c, vreinterpretq_u32_s32(vpaddq_s32(low, vmull_high_s16(x, y))));
  }

  static Floats add_bf16_pairs(Words a, Words b, Floats c) {
    asm(".arch armv8.2-a+bf16\n bfdot %0.4s, %1.8h, %2.8h" : "+w"(c) : "w"(a), "w"(b));
    return c;
  }
  static constexpr bool kQuadsMixSigns = false;
  template <bool kSignedA>
  static Words add_quads(Words a, Words b, Words c) {
    if constexpr (kSignedA) {  // NOLINT(bugprone-branch-clone): the assembly differs.
      asm(".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.16b" : "+w"(c) : "w"(a), "w"(b));
    } else {
      asm(".arch armv8.2-a+dotprod\n udot %0.4s, %1.16b, %2.16b" : "+w"(c) : "w"(a), "w"(b));
    }
    return c;
  }

  static Sixteen look_up(Sixteen table, Sixteen codes) { return vqtbl1q_u8(table, codes); }
  static Floats from_f16(Halves bits) { return vcvt_f32_f16(vreinterpret_f16_u16(bits)); }
};

}  // namespace

constinit const RoutinesByType kNeonRoutines = instantiate<Neon>();
constinit const DotRoutines kNeonDots = instantiate_dots<Neon>();

}  // namespace wavemm::cpu
