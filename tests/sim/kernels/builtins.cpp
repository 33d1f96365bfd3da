// Every builtin that the simulator offers for an AMD target. Clang compiles this for the GPU too.
#include "common.hpp"

#if WAVEMM_GFX

namespace {

template <int kValue>
struct Constant {
  static constexpr bool kA = kValue & kSignedA, kB = kValue & kSignedB, kLast = kValue & kClamped;
};

/// The real builtins take their flags only as constants.
template <class In, class Sum, int kChoice = 7, class Issue>
WAVEMM_DEVICE void issue(const Arguments& args, const Issue& instruction) {
  if constexpr (kChoice > 0) {
    if (args.choice != kChoice) return issue<In, Sum, kChoice - 1>(args, instruction);
  }
  auto& lane = reinterpret_cast<Registers*>(args.out)[__builtin_amdgcn_workitem_id_x()];
  Sum& c = *reinterpret_cast<Sum*>(lane.c);
  c = instruction(Constant<kChoice>(), *reinterpret_cast<In*>(lane.a),
                  *reinterpret_cast<In*>(lane.b), c);
}

using Half = _Float16;
#if WAVEMM_SIMULATED
using Bf16 [[maybe_unused]] = wavemm::sim::Bf16Bits;
#else
using Bf16 = __bf16;
#endif

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define V(T, count) Vector<T, count>
#define PLAIN a, b, c
#define OPSEL a, b, c, flags.kLast
#define SIGNS flags.kA, a, flags.kB, b, c, flags.kLast
#define MFMA a, b, c, 0, 0, 0
#define MATRIX(name, In, Sum, operands)                                       \
  KERNEL(name) {                                                              \
    issue<In, Sum>(args, []([[maybe_unused]] auto flags, In a, In b, Sum c) { \
      return __builtin_amdgcn_##name(operands);                               \
    });                                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

#if WAVEMM_RDNA3 && WAVEMM_WAVE_SIZE == 32
MATRIX(wmma_f32_16x16x16_f16_w32, V(Half, 16), V(float, 8), PLAIN)
MATRIX(wmma_f32_16x16x16_bf16_w32, V(short, 16), V(float, 8), PLAIN)
MATRIX(wmma_f16_16x16x16_f16_w32, V(Half, 16), V(Half, 16), OPSEL)
MATRIX(wmma_f16_16x16x16_f16_tied_w32, V(Half, 16), V(Half, 16), OPSEL)
MATRIX(wmma_bf16_16x16x16_bf16_w32, V(short, 16), V(short, 16), OPSEL)
MATRIX(wmma_bf16_16x16x16_bf16_tied_w32, V(short, 16), V(short, 16), OPSEL)
MATRIX(wmma_i32_16x16x16_iu8_w32, V(int, 4), V(int, 8), SIGNS)
MATRIX(wmma_i32_16x16x16_iu4_w32, V(int, 2), V(int, 8), SIGNS)
#elif WAVEMM_RDNA3
MATRIX(wmma_f32_16x16x16_f16_w64, V(Half, 16), V(float, 4), PLAIN)
MATRIX(wmma_f32_16x16x16_bf16_w64, V(short, 16), V(float, 4), PLAIN)
MATRIX(wmma_f16_16x16x16_f16_w64, V(Half, 16), V(Half, 8), OPSEL)
MATRIX(wmma_f16_16x16x16_f16_tied_w64, V(Half, 16), V(Half, 8), OPSEL)
MATRIX(wmma_bf16_16x16x16_bf16_w64, V(short, 16), V(short, 8), OPSEL)
MATRIX(wmma_bf16_16x16x16_bf16_tied_w64, V(short, 16), V(short, 8), OPSEL)
MATRIX(wmma_i32_16x16x16_iu8_w64, V(int, 4), V(int, 4), SIGNS)
MATRIX(wmma_i32_16x16x16_iu4_w64, V(int, 2), V(int, 4), SIGNS)
#elif WAVEMM_RDNA4 && WAVEMM_WAVE_SIZE == 32
MATRIX(wmma_f32_16x16x16_f16_w32_gfx12, V(Half, 8), V(float, 8), PLAIN)
MATRIX(wmma_f16_16x16x16_f16_w32_gfx12, V(Half, 8), V(Half, 8), PLAIN)
MATRIX(wmma_f32_16x16x16_bf16_w32_gfx12, V(short, 8), V(float, 8), PLAIN)
MATRIX(wmma_bf16_16x16x16_bf16_w32_gfx12, V(short, 8), V(short, 8), PLAIN)
MATRIX(wmma_i32_16x16x16_iu8_w32_gfx12, V(int, 2), V(int, 8), SIGNS)
MATRIX(wmma_i32_16x16x16_iu4_w32_gfx12, int, V(int, 8), SIGNS)
MATRIX(wmma_i32_16x16x32_iu4_w32_gfx12, V(int, 2), V(int, 8), SIGNS)
MATRIX(wmma_f32_16x16x16_fp8_fp8_w32_gfx12, V(int, 2), V(float, 8), PLAIN)
MATRIX(wmma_f32_16x16x16_fp8_bf8_w32_gfx12, V(int, 2), V(float, 8), PLAIN)
MATRIX(wmma_f32_16x16x16_bf8_fp8_w32_gfx12, V(int, 2), V(float, 8), PLAIN)
MATRIX(wmma_f32_16x16x16_bf8_bf8_w32_gfx12, V(int, 2), V(float, 8), PLAIN)
#elif WAVEMM_RDNA4
MATRIX(wmma_f32_16x16x16_f16_w64_gfx12, V(Half, 4), V(float, 4), PLAIN)
MATRIX(wmma_f16_16x16x16_f16_w64_gfx12, V(Half, 4), V(Half, 4), PLAIN)
MATRIX(wmma_f32_16x16x16_bf16_w64_gfx12, V(short, 4), V(float, 4), PLAIN)
MATRIX(wmma_bf16_16x16x16_bf16_w64_gfx12, V(short, 4), V(short, 4), PLAIN)
MATRIX(wmma_i32_16x16x16_iu8_w64_gfx12, int, V(int, 4), SIGNS)
MATRIX(wmma_i32_16x16x16_iu4_w64_gfx12, int, V(int, 4), SIGNS)
MATRIX(wmma_i32_16x16x32_iu4_w64_gfx12, int, V(int, 4), SIGNS)
MATRIX(wmma_f32_16x16x16_fp8_fp8_w64_gfx12, int, V(float, 4), PLAIN)
MATRIX(wmma_f32_16x16x16_fp8_bf8_w64_gfx12, int, V(float, 4), PLAIN)
MATRIX(wmma_f32_16x16x16_bf8_fp8_w64_gfx12, int, V(float, 4), PLAIN)
MATRIX(wmma_f32_16x16x16_bf8_bf8_w64_gfx12, int, V(float, 4), PLAIN)
#endif

#if WAVEMM_CDNA
MATRIX(mfma_f32_16x16x4f32, float, V(float, 4), MFMA)
MATRIX(mfma_f32_32x32x2f32, float, V(float, 16), MFMA)
MATRIX(mfma_f32_16x16x16f16, V(Half, 4), V(float, 4), MFMA)
MATRIX(mfma_f32_32x32x8f16, V(Half, 4), V(float, 16), MFMA)
#if WAVEMM_GFX >= 0x90a
MATRIX(mfma_f32_16x16x16bf16_1k, V(short, 4), V(float, 4), MFMA)
MATRIX(mfma_f32_32x32x8bf16_1k, V(short, 4), V(float, 16), MFMA)
MATRIX(mfma_f64_16x16x4f64, double, V(double, 4), MFMA)
#endif
#if WAVEMM_GFX <= 0x90a
MATRIX(mfma_f32_16x16x8bf16, V(short, 2), V(float, 4), MFMA)
MATRIX(mfma_f32_32x32x4bf16, V(short, 2), V(float, 16), MFMA)
MATRIX(mfma_i32_16x16x16i8, int, V(int, 4), MFMA)
MATRIX(mfma_i32_32x32x8i8, int, V(int, 16), MFMA)
#else
MATRIX(mfma_i32_16x16x32_i8, long, V(int, 4), MFMA)
MATRIX(mfma_i32_32x32x16_i8, long, V(int, 16), MFMA)
MATRIX(mfma_f32_16x16x32_fp8_fp8, long, V(float, 4), MFMA)
MATRIX(mfma_f32_32x32x16_fp8_fp8, long, V(float, 16), MFMA)
MATRIX(mfma_f32_16x16x32_fp8_bf8, long, V(float, 4), MFMA)
MATRIX(mfma_f32_32x32x16_fp8_bf8, long, V(float, 16), MFMA)
MATRIX(mfma_f32_16x16x32_bf8_fp8, long, V(float, 4), MFMA)
MATRIX(mfma_f32_32x32x16_bf8_fp8, long, V(float, 16), MFMA)
MATRIX(mfma_f32_16x16x32_bf8_bf8, long, V(float, 4), MFMA)
MATRIX(mfma_f32_32x32x16_bf8_bf8, long, V(float, 16), MFMA)
#endif
#if WAVEMM_GFX == 0x942
MATRIX(mfma_f32_16x16x8_xf32, V(float, 2), V(float, 4), MFMA)
MATRIX(mfma_f32_32x32x4_xf32, V(float, 2), V(float, 16), MFMA)
#elif WAVEMM_GFX == 0x950
MATRIX(mfma_f32_16x16x32_f16, V(Half, 8), V(float, 4), MFMA)
MATRIX(mfma_f32_32x32x16_f16, V(Half, 8), V(float, 16), MFMA)
MATRIX(mfma_f32_16x16x32_bf16, V(Bf16, 8), V(float, 4), MFMA)
MATRIX(mfma_f32_32x32x16_bf16, V(Bf16, 8), V(float, 16), MFMA)
MATRIX(mfma_i32_16x16x64_i8, V(int, 4), V(int, 4), MFMA)
MATRIX(mfma_i32_32x32x32_i8, V(int, 4), V(int, 16), MFMA)
#endif
#endif

/// Ten numbers from the last thread of the last block.
KERNEL(amd_indices) {
  const unsigned values[] = {__builtin_amdgcn_workitem_id_x(),
                             __builtin_amdgcn_workitem_id_y(),
                             __builtin_amdgcn_workitem_id_z(),
                             __builtin_amdgcn_workgroup_id_x(),
                             __builtin_amdgcn_workgroup_id_y(),
                             __builtin_amdgcn_workgroup_id_z(),
                             __builtin_amdgcn_workgroup_size_x(),
                             __builtin_amdgcn_workgroup_size_y(),
                             __builtin_amdgcn_workgroup_size_z(),
                             __builtin_amdgcn_mbcnt_hi(0xff, __builtin_amdgcn_mbcnt_lo(~0U, 100))};
  for (int i = 0; i < 10; ++i) args.out[i] = static_cast<int>(values[i]);
}

/// Each lane gives 100 + its number. The first `number` lanes end at once.
KERNEL(amd_lanes) {
  const int lane = static_cast<int>(__builtin_amdgcn_workitem_id_x());
  if (lane < args.number) return;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_sched_barrier(0);
  int& out = args.out[lane];
  if (args.choice == 0) out = __builtin_amdgcn_readfirstlane(100 + lane);
  if (args.choice == 1) out = __builtin_amdgcn_ds_bpermute(4 * (lane + 35), 100 + lane);
#if WAVEMM_RDNA3 || WAVEMM_RDNA4
  if (args.choice == 2) out = static_cast<int>(__builtin_amdgcn_permlane64(100 + lane));
#endif
}

KERNEL(amd_perm) {
  *args.out = static_cast<int>(__builtin_amdgcn_perm(0x77665544, 0x33229100, args.number));
}

#endif
