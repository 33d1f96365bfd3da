#include "cpu/copy.hpp"

#include <cstring>

#include "wavemm/wave/types.hpp"

namespace wavemm::cpu {

void copy_operand(const Problem& copy) {
  const Operand& from = copy.a;
  const int bytes = bytes_of(copy.d.type);
  auto* target = static_cast<unsigned char*>(copy.d.data);
  std::memset(target, 0, copy.batches * copy.m * copy.n * bytes);
  for (std::int64_t line = 0; line < copy.batches * copy.m; ++line, target += copy.n * bytes) {
    const std::int64_t to_batch = line / copy.m * from.batch_stride;
    const auto* source = static_cast<const unsigned char*>(
        from.indirect ? static_cast<void* const*>(from.data)[to_batch] : from.data);
    const std::int64_t first = (from.indirect ? 0 : to_batch) + line % copy.m * from.row_stride;
    for (std::int64_t k = 0; k < copy.k; ++k) {
      const std::int64_t at = first + k * from.col_stride;
      if (from.type == Type::i4) {
        target[k] = wave::detail::get<wave::i4>(source, at);
      } else {
        std::memcpy(target + k * bytes, source + at * bytes, bytes);
      }
    }
  }
}

}  // namespace wavemm::cpu
