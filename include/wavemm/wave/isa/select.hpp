/** @file
 * Picks the target's family of instructions. Define WAVEMM_WAVE_FMA to use none.
 *
 * A family provides, for T among wavemm's own types:
 * - kLargestSide: 16, or 32 if it also has 32x32 instructions;
 * - kTakes<T>, kSumsIn<T> and kClamps: whether it multiplies T, can sum in that 16-bit type, and
 *   can saturate integer sums;
 * - Operand<T, kSide, kIsB> and Sums<kDouble, kSide>: its atoms (see map.hpp), and kOneLinePerLane
 *   if each lane's slots of an operand all lie in one line;
 * - issue<A, B, Sum, kSide, kClamp>(sums, a, b): adds the product of two atoms to a third, or
 *   one of kPieces parts of it, each with as large a part of the slots of B and of the sums.
 */
#pragma once

#include "wavemm/wave/isa/fma.hpp"
#include "wavemm/wave/target.hpp"

#ifdef WAVEMM_WAVE_FMA
#define WAVEMM_UNIT NoUnit<kWaveSize>
#elif WAVEMM_RDNA3
#include "wavemm/wave/isa/rdna3.hpp"
#define WAVEMM_UNIT Rdna3<kWaveSize>
#elif WAVEMM_RDNA4
#include "wavemm/wave/isa/rdna4.hpp"
#define WAVEMM_UNIT Rdna4<kWaveSize>
#elif WAVEMM_CDNA
#include "wavemm/wave/isa/cdna.hpp"
#define WAVEMM_UNIT Cdna<WAVEMM_GFX>
#elif WAVEMM_SM >= 80
#include "wavemm/wave/isa/nvidia.hpp"
#define WAVEMM_UNIT Nvidia<WAVEMM_SM>
#define WAVEMM_LOADS_BLOCKS
#else
#define WAVEMM_UNIT NoUnit<kWaveSize>
#endif

namespace wavemm::wave {
namespace detail {

using Unit = WAVEMM_UNIT;
#undef WAVEMM_UNIT

}  // namespace detail

/// Whether the target's matrix unit multiplies elements of type T.
template <class T>
inline constexpr bool kOnMatrixUnit = detail::Unit::kTakes<detail::Format<T>>;

/// Whether mma_sync() takes operands of type T on this target. With no matrix unit it takes all.
/// With one, only float and double fall back on plain multiply-adds, so that nobody who asks for a
/// narrow type gets a slow one unawares.
template <class T>
inline constexpr bool kCanMultiply =
    kOnMatrixUnit<T> || detail::kOneOf<T, float, double> || !kOnMatrixUnit<f16>;

namespace detail {

template <class T>
using FamilyFor = Either<kOnMatrixUnit<T>, Unit, Fma<Unit>>;

/// The side of the instruction behind an M x N product. T is an operand's or the sums' type.
template <class T, int M, int N>
inline constexpr int kSideFor =
    !kSame<T, double> && M % Unit::kLargestSide == 0 && N % Unit::kLargestSide == 0
        ? Unit::kLargestSide
        : 16;

}  // namespace detail
}  // namespace wavemm::wave
