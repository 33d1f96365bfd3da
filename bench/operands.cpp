#include "bench/operands.hpp"

#include <algorithm>

#include "bench/run_options.hpp"
#include "core/error.hpp"
#include "core/types.hpp"

namespace wavemm::bench {
namespace {

std::int64_t padded_bytes(const harness::Matrix& matrix) {
  return round_up(static_cast<std::int64_t>(matrix.span_bytes()), harness::kBufferAlignment);
}

/// Where the operands lie within one copy. A comes first.
struct Offsets {
  explicit Offsets(const Case& test)
      : b(padded_bytes(test.product.a)),
        c(b + padded_bytes(test.product.b)),
        d(c + (test.c_is_d() ? 0 : padded_bytes(test.product.c))),
        end(d + padded_bytes(test.product.d)) {}

  [[nodiscard]] Addresses from(std::byte* base) const {
    return {base, base + b, base + c, base + d};
  }

  std::int64_t b, c, d, end;
};

}  // namespace

Operands::Operands(const harness::Device& device, harness::Stream& stream)
    : device_(&device),
      stream_(&stream),
      host_memory_(device, &harness::Device::allocate_host),
      device_memory_(device) {}

void Operands::load(const Case& test) {
  const Offsets offsets(test);
  const DeviceInfo& info = device_->info();
  const std::int64_t count = std::clamp<std::int64_t>(ceil_div(test.rotating_bytes, offsets.end), 1,
                                                      is_simulated(info) ? 1 : kMaxCopies);
  const bool shares_host_memory = info.backend == WAVEMM_BACKEND_CPU || is_simulated(info);
  const std::size_t needed = (count + (shares_host_memory ? 1 : 0)) * offsets.end;
  if (needed > info.memory_bytes) {
    fail(WAVEMM_OUT_OF_MEMORY, "the case needs {} MiB, but the device has {} MiB", needed >> 20,
         info.memory_bytes >> 20);
  }
  device_memory_.reserve(count * offsets.end);
  host_memory_.reserve(offsets.end);

  on_host_ = placed(test.product, offsets.from(host_memory_.data()));
  generate(on_host_.a, test.distribution, 1);
  generate(on_host_.b, test.distribution, 2);
  if (!test.c_is_d()) generate(on_host_.c, test.distribution, 3);

  std::byte* base = device_memory_.data();
  stream_->upload(base, host_memory_.data(), offsets.d);
  for (std::int64_t done = 1; done < count; done *= 2) {
    stream_->copy(base + done * offsets.end, base, std::min(done, count - done) * offsets.end);
  }
  stream_->synchronize();
  copies_.clear();
  for (std::int64_t i = 0; i < count; ++i) copies_.push_back(offsets.from(base + i * offsets.end));
}

void Operands::fetch_output_of(const harness::Graph& graph) {
  const harness::Matrix& d = on_host_.d;
  stream_->fill(copies_.back().d, unwritten_byte(d.type), d.span_bytes());
  graph(*stream_);
  stream_->download(d.data, copies_.back().d, d.span_bytes());
}

}  // namespace wavemm::bench
