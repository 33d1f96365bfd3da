#pragma once

#include <cstdint>

#include "harness/matrix.hpp"

namespace wavemm::harness {

enum class Distribution : std::uint8_t {
  normal,          ///< Mean 0 and deviation 1; deviation 32 in an integer type.
  small_integers,  ///< -3 to 3: exact in every type, and so are their sums in f32.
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

}  // namespace wavemm::harness
