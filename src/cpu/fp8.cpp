#include "cpu/fp8.hpp"

#include <bit>
#include <iterator>
#include <wavemm/wave/small_float.hpp>

namespace wavemm::cpu {
namespace {

template <class Fp8>
Fp8Codec codec_of() {
  Fp8Codec codec{.encode = [](const float* from, std::uint8_t* to, Index count, Index stride) {
    for (Index i = 0; i < count; ++i) to[i * stride] = Fp8(from[i]).bits;
  }};
  for (int code = 0; code < std::ssize(codec.values); ++code) {
    codec.values[code] = std::bit_cast<Fp8>(static_cast<std::uint8_t>(code));
  }
  return codec;
}

}  // namespace

const Fp8Codec kE4m3Codec = codec_of<wave::e4m3>();
const Fp8Codec kE5m2Codec = codec_of<wave::e5m2>();

}  // namespace wavemm::cpu
