#include "cpu/copy.hpp"

#include <cstring>

#include "cpu/planner.hpp"
#include "cpu/pool.hpp"
#include "wavemm/wave/types.hpp"

namespace wavemm::cpu {
namespace {

/// A task is one line of the copy.
class Lines final : public Job {
 public:
  explicit Lines(const Problem& copy) : copy_(copy), bytes_(bytes_of(copy.d.type)) {
    tasks = copy.batches * copy.m;
  }

  void run(Index first, Index last, std::byte* /*scratch*/) const noexcept override {
    for (Index line = first; line < last; ++line) {
      auto* target = static_cast<unsigned char*>(copy_.d.data) + line * copy_.n * bytes_;
      if (copy_.k > 0) copy(line / copy_.m, line % copy_.m, target);
      std::memset(target + copy_.k * bytes_, 0, (copy_.n - copy_.k) * bytes_);
    }
  }

 private:
  void copy(Index batch, Index row, unsigned char* target) const {
    const Operand& from = copy_.a;
    const Index to_batch = batch * from.batch_stride;
    const auto* source = static_cast<const unsigned char*>(
        from.indirect ? static_cast<void* const*>(from.data)[to_batch] : from.data);
    const Index first = (from.indirect ? 0 : to_batch) + row * from.row_stride;
    if (from.type == Type::i4) {
      for (Index k = 0; k < copy_.k; ++k) {
        target[k] = wave::detail::get<wave::i4>(source, first + k * from.col_stride);
      }
    } else if (from.col_stride == 1) {
      std::memcpy(target, source + first * bytes_, copy_.k * bytes_);
    } else {
      for (Index k = 0; k < copy_.k; ++k) {
        std::memcpy(target + k * bytes_, source + (first + k * from.col_stride) * bytes_, bytes_);
      }
    }
  }

  const Problem& copy_;
  Index bytes_;
};

}  // namespace

void copy_operand(const Machine& machine, const Problem& copy) {
  const Lines lines(copy);
  const int threads = threads_to_move(machine, lines.tasks * copy.n * bytes_of(copy.d.type));
  Pool::shared(machine.threads).run(lines, threads, nullptr);
}

}  // namespace wavemm::cpu
