#include "bench/operands.hpp"

#include <algorithm>

#include "bench/run_options.hpp"
#include "core/error.hpp"
#include "core/types.hpp"

namespace wavemm::bench {
namespace {

std::int64_t padded(std::size_t bytes) {
  return round_up(static_cast<std::int64_t>(bytes), harness::kBufferAlignment);
}

/// Where things lie within one copy: A, B, a fusion's extras, C and D, and then any arrays of their
/// addresses.
struct Offsets {
  explicit Offsets(const Case& test)
      : b(padded(test.product.a.span_bytes())),
        extras(b + padded(test.product.b.span_bytes())),
        c(extras + padded(test.fusion.bytes())),
        d(c + (test.product.reads_c() || test.product.c.type != test.product.d.type
                   ? padded(test.product.c.span_bytes())
                   : 0)),
        arrays(d + padded(test.product.d.span_bytes())),
        array_bytes(test.pointer_arrays ? padded(test.product.d.batches * sizeof(void*)) : 0),
        end(arrays + 4 * array_bytes),
        in_place(test.in_place) {}

  [[nodiscard]] Addresses matrices(std::byte* base) const {
    return {base, base + b, base + c, base + d, base + extras};
  }

  [[nodiscard]] Addresses for_drivers(std::byte* base) const {
    const auto array = [&](int index) { return base + arrays + index * array_bytes; };
    Addresses at = array_bytes == 0
                       ? matrices(base)
                       : Addresses{array(0), array(1), array(2), array(3), base + extras};
    if (in_place || c == d) at.c = at.d;
    return at;
  }

  std::int64_t b, extras, c, d, arrays, array_bytes, end;
  bool in_place;
};

std::int64_t count_copies(const Case& test, const DeviceInfo& device) {
  if (is_simulated(device)) return 1;
  const Offsets offsets(test);
  const std::int64_t touched = offsets.end - (test.in_place ? offsets.d - offsets.c : 0);
  return std::clamp<std::int64_t>(
      std::max(ceil_div(test.rotating_bytes, touched), test.least_copies), 1, Operands::kMaxCopies);
}

}  // namespace

Operands::Operands(const harness::Device& device, harness::Stream& stream)
    : device_(&device),
      stream_(&stream),
      host_memory_(device, &harness::Device::allocate_host),
      device_memory_(device) {}

void Operands::reserve(const Case& test) {
  const std::int64_t each = Offsets(test).end;
  const DeviceInfo& info = device_->info();
  const std::int64_t count = count_copies(test, info);
  const bool shares_host_memory = info.backend == WAVEMM_BACKEND_CPU || is_simulated(info);
  const double needed =
      static_cast<double>(count + (shares_host_memory ? 1 : 0)) * static_cast<double>(each);
  if (needed > static_cast<double>(info.memory_bytes)) {
    fail(WAVEMM_OUT_OF_MEMORY, "{}: the case needs {:.0f} MiB, but the device has {} MiB",
         test.origin, needed / (1 << 20), info.memory_bytes >> 20);
  }
  try {
    device_memory_.reserve(count * each);
    host_memory_.reserve(each);
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", test.origin, error.what());
  }
}

Addresses Operands::first_copy(const Case& test) const {
  return Offsets(test).for_drivers(device_memory_.data());
}

void Operands::load(const Case& test) {
  reserve(test);
  const Offsets offsets(test);
  const Addresses on_host = offsets.matrices(host_memory_.data());
  const harness::Product as_written = placed(test.product, on_host);
  test.initialization.a.apply(as_written.a, 1);
  test.initialization.b.apply(as_written.b, 2);
  if (as_written.reads_c()) test.initialization.c.apply(as_written.c, 3);
  on_host_ = as_called(test, on_host);
  on_host_.fusion.generate(
      4, test.fusion.steps.grouping == WAVEMM_GROUPS_ALONG_K ? on_host_.a.cols : on_host_.a.rows);

  std::byte* base = device_memory_.data();
  stream_->upload(base, host_memory_.data(), offsets.d);
  // For those who take C from D.
  if (on_host_.reads_c() && test.c_is_like_d()) {
    stream_->copy(base + offsets.d, base + offsets.c, on_host_.d.span_bytes());
  }
  const std::int64_t count = count_copies(test, device_->info());
  for (std::int64_t done = 1; done < count; done *= 2) {
    stream_->copy(base + done * offsets.end, base, std::min(done, count - done) * offsets.end);
  }
  stream_->synchronize();

  copies_.clear();
  for (std::byte* copy = base; copy < base + count * offsets.end; copy += offsets.end) {
    const harness::Product there = placed(test.product, offsets.matrices(copy));
    const Addresses& at = copies_.emplace_back(offsets.for_drivers(copy));
    last_d_ = there.d.data;
    if (!test.pointer_arrays) continue;
    // D's goes last, for it may be C's too.
    for (const auto& [array, matrix] :
         {std::pair{at.a, there.a}, {at.b, there.b}, {at.c, there.c}, {at.d, there.d}}) {
      const std::vector<void*> addresses = matrix.addresses();
      stream_->upload(array, addresses.data(), addresses.size() * sizeof(void*));
    }
  }
}

void Operands::fetch_output_of(const harness::Graph& graph, bool from_c) {
  const harness::Matrix& d = on_host_.d;
  if (from_c) {
    stream_->upload(last_d_, on_host_.c.data, d.span_bytes());
  } else {
    stream_->fill(last_d_, unwritten_byte(d.type), d.span_bytes());
  }
  const harness::Fusion there = on_host_.fusion.placed_at(copies_.back().extras);
  const auto for_other_outputs = [&](const auto& act) {
    for (const harness::Extra extra : {harness::Extra::before, harness::Extra::amax}) {
      if (there.has(extra)) act(extra, there[extra].data, there[extra].span_bytes());
    }
  };
  for_other_outputs([&](harness::Extra extra, void* data, std::size_t bytes) {
    stream_->fill(data, extra == harness::Extra::amax ? 0 : unwritten_byte(harness::Type::f32),
                  bytes);
  });
  graph(*stream_);
  for_other_outputs([&](harness::Extra extra, void* data, std::size_t bytes) {
    stream_->download(on_host_.fusion[extra].data, data, bytes);
  });
  stream_->download(d.data, last_d_, d.span_bytes());
}

}  // namespace wavemm::bench
