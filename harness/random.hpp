#pragma once

#include <cstdint>

#include "harness/matrix.hpp"

namespace wavemm::harness {

/// Each part of a complex element is drawn by itself. In an integer type, all but small_integers
/// and zero are stretched over the type's range (for i32, that of i8).
enum class Distribution : std::uint8_t {
  normal,          ///< Mean 0 and deviation 1; in an integer type, an eighth of the range.
  small_integers,  ///< -3 to 3 (in u8, 0 to 6): exact in every type, and so are their sums in f32.
  uniform,         ///< -0.5 to 0.5, as in HPL.
  positive,        ///< Uniform from 0 to 1.
  sine,            ///< Of the element's index, were the batch packed by columns.
  cosine,
  zero
};

/// Number `index` of the random sequence that starts from `state` (SplitMix64).
constexpr std::uint64_t random_bits(std::uint64_t state, std::uint64_t index) {
  std::uint64_t bits = state + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Fills the elements of a matrix in host memory, and not its gaps. The values depend on the seed,
/// the type and the sizes, but not on the number of cores, nor on strides other than 0.
void generate(const Matrix& matrix, Distribution distribution, std::uint64_t seed);

/// Sets each element to a real number.
void fill(const Matrix& matrix, double value);

}  // namespace wavemm::harness
