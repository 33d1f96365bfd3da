// What to multiply and how it lies in memory, as plain values that tests vary.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <vector>

#include "harness/fusion.hpp"

namespace wavemm::conformance {

using harness::Type;

enum class Order : std::uint8_t { row_major, col_major };

constexpr Order other(Order order) {
  return order == Order::row_major ? Order::col_major : Order::row_major;
}

/// What surrounds an operand. Without a margin, a stray access faults: on the CPU it meets a
/// protected page, and on a GPU a memory checker sees it leave the allocation. The simulator needs
/// no fence.
enum class Fence : std::uint8_t { nan_margins, page_before, page_after };

/// Counts are in elements. By default, each line starts on a multiple of 16 bytes.
struct Layout {
  Order order = Order::row_major;
  int ld_multiple = 8;         ///< 1 packs the lines. Others count elements of 16 bits or more.
  std::int64_t line_gap = 0;   ///< Added to the leading dimension.
  std::int64_t batch_gap = 0;  ///< Added to the batch stride.
  int offset = 0;              ///< Of the lowest element, in units of the least alignment.
  int step = 1;                ///< Between neighbours in a line.
  int row_sign = 1, col_sign = 1, batch_sign = 1;  ///< -1 reverses an axis; 0 repeats one value.
  bool shared = false;                             ///< One matrix serves the whole batch.
  Fence fence = Fence::nan_margins;
  bool conjugate = false;
  bool pointers = false;  ///< An array of them, to matrices in no order and of several alignments.

  /// The strides of this layout, with no memory yet.
  [[nodiscard]] harness::Matrix matrix(Type type, std::int64_t rows, std::int64_t cols,
                                       std::int64_t batches = 1) const;
};

struct Shape {
  std::int64_t m, n, k, batches = 1;
};

struct Case {
  Shape shape{};
  Type input = Type::bf16, output = Type::bf16;
  Layout a, b, c, d;
  bool c_is_d = true;  ///< If so, `c` is not used.
  double alpha = 1, beta = 0;
  bool narrow_sums = false;  ///< Permits sums in the type of A and B.
  std::uint64_t seed = 0;    ///< Tells apart the inputs of cases that are otherwise the same.
  double reference_budget = 0x1p31;  ///< Multiply-adds, past which D is sampled.
  std::optional<Type> b_input;       ///< If B's type is not `input`.
  double alpha_imag = 0, beta_imag = 0;
  wavemm_math math = WAVEMM_MATH_DEFAULT;
  harness::Steps steps;  ///< With groups, the shape's batch counts them.
  Layout extras;         ///< Of the matrices that the steps take.

  [[nodiscard]] Type b_type() const { return b_input.value_or(input); }
  [[nodiscard]] std::array<Layout*, 4> layouts() { return {&a, &b, &c, &d}; }
};

std::ostream& operator<<(std::ostream& out, const Case& c);

using Cases = std::vector<Case>;
using Change = std::function<void(Case&)>;

/// Each (types, order of A, order of B) costs a GPU a compile for every tile, so nearly all tests
/// draw on these few. The four 16-bit ones have one pair of orders each.
enum class Family : std::uint8_t {
  bf16,
  f16_to_f32,
  f16,
  bf16_to_f32,
  f32,
  f64,
  fp8,
  mixed_fp8,
  i8,
  mixed_integers,
  c32,
  c64
};

Case make_case(Family family, const Shape& shape, const std::vector<Change>& changes = {});

/// Every family of real floats of 16 bits or more, at every shape.
Cases families(const std::vector<Shape>& shapes);

/// The same for the rest: fp8, integers and complex numbers.
Cases other_families(const std::vector<Shape>& shapes);

/// Every pair of types that A and B may have, into f32 and into i32.
Cases fp8_pairs(const Shape& shape);
Cases integer_pairs(const Shape& shape);

Cases joined(Cases first, const Cases& second);

/// Every case after every one of the changes, taken one at a time.
Cases vary(const Cases& cases, const std::vector<Change>& changes);

/// Every case with A, B and D in each order.
Cases in_all_eight_orders(Cases cases);

// Changes that many tests make.
void as_is(Case& c);
void with_beta(Case& c);     ///< And an alpha; both whole or complex if D is. C is D.
void c_apart(Case& c);       ///< C is a matrix of its own.
void with_c_apart(Case& c);  ///< with_beta() and c_apart().
void packed(Case& c);        ///< No gaps, so odd extents give odd strides.
void unaligned(Case& c);     ///< No base and no leading dimension is a multiple of 16 bytes.
void by_pointers(Case& c);   ///< Every operand is an array of pointers.
void transposed(Case& c);    ///< D' = B' * A': the same memory, with D in the other order.

Change scaled(std::complex<double> alpha, std::complex<double> beta);
Change into(Type output);
/// Integer weights, laid out as the kernels for them read fastest.
Change weights_of(Type type);
Change with_math(wavemm_math math);
Change fenced(Fence fence);

/// The changes that make `change` to A alone, to B alone, and so on.
std::vector<Change> to_each_operand(const std::function<void(Layout&)>& change, int operands = 4);
std::vector<Change> to_each_input(const std::function<void(Layout&)>& change);

/// The change that makes both, in order.
Change both(const Change& first, const Change& second);

}  // namespace wavemm::conformance
