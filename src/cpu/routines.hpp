// What the loop nest asks of an instruction set. Data only: the files that are compiled with
// instruction-set flags include this, and must share no inline function with the rest.
#pragma once

#include <cstdint>

namespace wavemm::cpu {

using Index = std::int64_t;

inline constexpr Index kCacheLineBytes = 64;

/// Strides count elements. The routine that takes it knows the type.
struct Matrix {
  void* data = nullptr;
  Index row_stride = 0, col_stride = 0;
};

/// What the routines must know of A and B beyond their size.
struct Factors {
  bool signed_a = false, signed_b = false;
  bool conjugates_a = false, conjugates_b = false;
};

/// Runs of contiguous memory, all measured in bytes.
struct Runs {
  const std::uint8_t* data = nullptr;
  Index count = 0, bytes = 0, stride = 0;
};

/// D = alpha * A * B + beta * C on one cache block. C and D hold the type of the sums, as does A
/// unless it is in groups. Their rows are contiguous, except for a real multiply_columns(). C may
/// have no data.
struct Block {
  Index m = 0, n = 0, k = 0;
  Matrix a, b, c, d;
  double alpha = 1, beta = 0;
  Index b_panel_stride = 0;  ///< From one panel of a packed B to the next.
  bool prefetches = false;   ///< The operands are too large to be in the core's caches.
  Factors factors;
  Runs next_a;  ///< What will be packed next, for a kernel that has time to prefetch it.
};

/// A copy in the type of the sums, cut into panels of `panel_cols` columns. Rows of a panel are
/// padded to whole vectors. Along k, narrow types may be in groups, and a complex B has two rows
/// for each of its own.
struct Packing {
  Index rows = 0, cols = 0;
  Matrix from;
  void* to = nullptr;
  Index panel_cols = 0, panel_stride = 0;  ///< panel_cols is also the copy's row stride.
  Index skipped = 0;                       ///< 1 if an i4 operand starts in the middle of a byte.
  int bits = 0;                            ///< Of the operand's elements.
  bool is_b = false;
  bool groups_neighbours = false;  ///< Otherwise, a group's members are far apart along k.
  Factors factors;                 ///< The copy of B does both conjugations.
};

/// D = alpha * (the parts of the sums, added in order) + beta * C, rounded once, with any strides
/// on C and D. C may have no data.
struct Epilogue {
  Index m = 0, n = 0;
  Matrix sums, c, d;
  double alpha = 1, beta = 0;
  Index parts = 1, part_stride = 0;
  double alpha_imag = 0, beta_imag = 0;
  bool integer_sums = false;
};

/// Part of a column of integer weights, and the place for them as numbers. Each group of them has a
/// scale, and perhaps a zero point.
struct WeightLine {
  const std::uint8_t* integers;
  Index first, stride, count;
  int bits;
  std::uint32_t sign;  ///< The bit that counts as negative, or 0.
  Index in_first_group, in_each_group;
  const std::uint16_t* scales;
  Index scale_stride;
  const std::uint8_t* zeros;
  Index first_zero, zero_stride;
  std::uint16_t* numbers;
};

inline constexpr Index kWeightUnit = 32;

using Multiply = void (*)(const Block&);

/// One instruction set's code for one element type. A B of 8 bits or fewer cannot be read in
/// place, and i32 has only finish().
struct Routines {
  int lanes;       ///< Sums in a vector.
  int panel_rows;  ///< The micro-kernel's full tile.
  int panel_cols;
  void (*pack)(const Packing&);
  Multiply multiply_packed;         ///< B comes from pack().
  Multiply multiply_rows;           ///< B is read in place, and is contiguous along n.
  Multiply multiply_columns;        ///< B is read in place; A and B are contiguous along k.
  void (*finish)(const Epilogue&);  ///< The type is that of C and D.
  int group = 1;                    ///< Steps of k that share a 32-bit lane once packed.
  int depth_unit = 1;               ///< Packed operands have a multiple of this many groups.
  int strip_rows = 48;              ///< Rows of A that are packed at once: whole tiles and vectors.
  void (*dequantize)(const WeightLine&) = nullptr;  ///< Only f16 and bf16 have it, and the next.
  /// D = A * B, or with a C, D += A * B. A has this type, and B is a line for each column. Both are
  /// contiguous along k, and k and the groups are multiples of kWeightUnit. Lines start on a byte.
  void (*multiply_weights)(const Block&, const WeightLine*) = nullptr;
};

struct RoutinesByType {
  Routines of[12];  ///< In the order of wavemm_type's values, which start at 1.
};

/// Faster ways with a packed B, by instructions that only some CPUs have. They have no finish().
struct DotRoutines {
  Routines bf16, bytes;
};

extern const RoutinesByType kPortableRoutines;
#ifdef __x86_64__
extern const RoutinesByType kAvx2Routines, kAvx512Routines;
extern const DotRoutines kAvx512Dots, kAmxDots;
#elif defined(__aarch64__)
extern const RoutinesByType kNeonRoutines;
extern const DotRoutines kNeonDots;
#endif

}  // namespace wavemm::cpu
