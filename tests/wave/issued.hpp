// What the fragment API hands to each of AMD's matrix builtins, and where it takes the slots to be.
#pragma once

#include <string>
#include <vector>

namespace wave_tests {

using Bytes = std::vector<unsigned char>;

/// One operand. Its slots all differ.
struct Passed {
  int rows, cols, bits;
  Bytes slots;                                       ///< As in a fragment.
  Bytes registers;                                   ///< As the builtin had them.
  std::vector<std::vector<std::vector<int>>> lanes;  ///< [lane][slot] is {row, column}.
};

struct Issued {
  std::string builtin;  ///< Less its "__builtin_amdgcn_".
  Passed a, b, c, d;
};

/// Every instruction of "rdna3", "rdna4", "cdna1" and so on to "cdna4", in both sizes of wave or
/// of block, and for each mix of types.
std::vector<Issued> issued_by(const std::string& family);

}  // namespace wave_tests
