#include "tests/conformance/operand.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string_view>
#include <system_error>

#include "core/types.hpp"

namespace wavemm::conformance {
namespace {

constexpr std::uint8_t kNanByte = harness::unwritten_byte(Type::f32);
constexpr std::size_t kMarginBytes = 4096;

harness::Buffer between_protected_pages(std::size_t bytes, Fence fence) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t usable = round_up(bytes, page);
  const std::size_t mapped = usable + 2 * page;
  auto* mapping =
      static_cast<std::byte*>(mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (mapping == MAP_FAILED || mprotect(mapping + page, usable, PROT_READ | PROT_WRITE) != 0) {
    throw std::system_error(errno, std::generic_category(), "map guard pages");
  }
  return {mapping + page + (fence == Fence::page_after ? usable - bytes : 0),
          [=](std::byte*) { munmap(mapping, mapped); }};
}

/// From the lowest element to element (0, 0).
std::size_t bytes_below_origin(const harness::Matrix& matrix) {
  if (matrix.empty()) return 0;
  const auto reach = [](std::int64_t size, std::int64_t stride) {
    return (size - 1) * std::max<std::int64_t>(-stride, 0);
  };
  return (reach(matrix.rows, matrix.row_stride) + reach(matrix.cols, matrix.col_stride) +
          reach(matrix.batches, matrix.batch_stride)) *
         facts(matrix.type).bytes;
}

}  // namespace

Operand::Operand(const harness::Device& device, harness::Stream& stream, const Layout& layout,
                 Type type, std::int64_t rows, std::int64_t cols, std::int64_t batches)
    : stream_(stream) {
  const harness::Matrix matrix = layout.matrix(type, rows, cols, batches);
  const bool fenced = layout.fence != Fence::nan_margins;
  const std::size_t margin = fenced ? 0 : kMarginBytes;
  const std::size_t lowest = margin + layout.offset * facts(type).bytes;
  image_.assign(lowest + matrix.span_bytes() + margin, std::byte{kNanByte});
  memory_ = fenced && device.info().backend == WAVEMM_BACKEND_CPU
                ? between_protected_pages(image_.size(), layout.fence)
                : device.allocate(image_.size());
  const std::size_t origin = lowest + bytes_below_origin(matrix);
  on_host_ = matrix.placed_at(image_.data() + origin);
  on_device_ = matrix.placed_at(memory_.get() + origin);
}

void Operand::upload() { stream_.upload(memory_.get(), image_.data(), image_.size()); }

void Operand::download() { stream_.download(image_.data(), memory_.get(), image_.size()); }

void Operand::fill_with_nan() { stream_.fill(memory_.get(), kNanByte, image_.size()); }

void Operand::copy_from(const Operand& same_layout) {
  stream_.copy(memory_.get(), same_layout.memory_.get(), image_.size());
}

std::size_t Operand::fingerprint() const {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(image_.data()), image_.size()});
}

testing::AssertionResult Operand::unchanged() const {
  std::vector<std::byte> now(image_.size());
  stream_.download(now.data(), memory_.get(), now.size());
  if (std::memcmp(now.data(), image_.data(), now.size()) == 0) return testing::AssertionSuccess();
  return stray_write(std::ranges::mismatch(now, image_).in1 - now.begin());
}

testing::AssertionResult Operand::only_elements_were_written() {
  const std::int64_t bytes = facts(on_host_.type).bytes;
  if (!on_host_.empty()) {
    harness::for_each_run(on_host_, [=](const harness::Run run) {
      if (run.stride == 1) {
        std::memset(run.first, kNanByte, run.count * bytes);
        return;
      }
      for (std::int64_t i = 0; i < run.count; ++i) {
        std::memset(run.first + i * run.stride * bytes, kNanByte, bytes);
      }
    });
  }
  // All bytes are alike if the image equals itself moved by one.
  constexpr std::byte kNan{kNanByte};
  if (image_[0] == kNan && std::memcmp(image_.data(), image_.data() + 1, image_.size() - 1) == 0) {
    return testing::AssertionSuccess();
  }
  return stray_write(std::ranges::find_if(image_, [](std::byte b) { return b != kNan; }) -
                     image_.begin());
}

testing::AssertionResult Operand::stray_write(std::ptrdiff_t byte) const {
  const std::ptrdiff_t from_origin = image_.data() + byte - on_host_.at(0, 0);
  return testing::AssertionFailure() << "a stray write, " << from_origin << " bytes from (0, 0)";
}

}  // namespace wavemm::conformance
