// The 8-bit floats, for every instruction set. Data only, as routines.hpp is.
#pragma once

#include <cstdint>

#include "cpu/routines.hpp"

namespace wavemm::cpu {

struct Fp8Codec {
  float values[256];  ///< By code.
  /// Writes `count` codes, `stride` apart.
  void (*encode)(const float* from, std::uint8_t* to, Index count, Index stride);
};

extern const Fp8Codec kE4m3Codec, kE5m2Codec;

}  // namespace wavemm::cpu
