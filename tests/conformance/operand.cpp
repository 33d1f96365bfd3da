#include "tests/conformance/operand.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <numeric>
#include <string_view>
#include <system_error>

#include "core/types.hpp"
#include "tests/conformance/dice.hpp"

namespace wavemm::conformance {
namespace {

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

int alignment_of(Type type) { return std::max(facts(part_type(type)).bytes, 1); }

/// The bytes that hold elements: below element (0, 0), and from there on.
struct Extent {
  explicit Extent(const harness::Matrix& matrix) {
    if (matrix.empty()) return;
    const auto reach = [&](int sign) {
      const auto along = [=](std::int64_t size, std::int64_t stride) {
        return (size - 1) * std::max<std::int64_t>(sign * stride, 0);
      };
      return along(matrix.rows, matrix.row_stride) + along(matrix.cols, matrix.col_stride) +
             along(matrix.batches, matrix.batch_stride);
    };
    below = ceil_div(reach(-1) * facts(matrix.type).bits(), 8);
    above = ceil_div((reach(1) + 1) * facts(matrix.type).bits(), 8);
  }

  std::int64_t below = 0, above = 0;
};

/// Shuffles the matrices. The first stays aligned, to mislead a kernel that looks at no other.
std::vector<std::int64_t> scatter(const harness::Matrix& matrix, const Extent& of_one) {
  constexpr int kSkews = 5;
  std::vector<std::int64_t> offsets(matrix.batches);
  if (matrix.batch_stride == 0) return offsets;
  const int unit = alignment_of(matrix.type);
  const std::int64_t slot = round_up(of_one.below + of_one.above + kSkews * unit, 16);
  std::iota(offsets.begin(), offsets.end(), 0);
  Dice(31 * matrix.rows + matrix.cols).shuffle(offsets);
  for (std::int64_t i = 0; i < matrix.batches; ++i)
    offsets[i] = offsets[i] * slot + i % kSkews * unit;
  return offsets;
}

}  // namespace

Operand::Operand(const harness::Device& device, harness::Stream& stream, const Layout& layout,
                 Type type, std::int64_t rows, std::int64_t cols, std::int64_t batches)
    : stream_(stream), blank_(harness::unwritten_byte(type)) {
  harness::Matrix matrix = layout.matrix(type, rows, cols, batches);
  Extent extent(matrix);
  if (layout.pointers) {
    extent = Extent(layout.matrix(type, rows, cols));
    scatter_ = scatter(matrix, extent);
    matrix.scatter = scatter_.data();
    if (!scatter_.empty()) extent.above += std::ranges::max(scatter_);
  }
  const bool fenced = layout.fence != Fence::nan_margins;
  const std::size_t margin = fenced ? 0 : kMarginBytes;
  const std::size_t origin = margin + layout.offset * alignment_of(type) + extent.below;
  image_.assign(origin + extent.above + margin, std::byte{blank_});
  memory_ = fenced && device.info().backend == WAVEMM_BACKEND_CPU
                ? between_protected_pages(image_.size(), layout.fence)
                : device.allocate(image_.size());
  on_host_ = matrix.placed_at(image_.data() + origin);
  on_device_ = matrix.placed_at(memory_.get() + origin);
  if (!layout.pointers) return;

  const std::vector<void*> addresses = on_device_.addresses();
  pointers_ = device.allocate(addresses.size() * sizeof(void*));
  stream.upload(pointers_.get(), addresses.data(), addresses.size() * sizeof(void*));
  on_device_.pointers = pointers_.get();
}

void Operand::upload() { stream_.upload(memory_.get(), image_.data(), image_.size()); }

void Operand::download() { stream_.download(image_.data(), memory_.get(), image_.size()); }

void Operand::fill_with_nan() { stream_.fill(memory_.get(), blank_, image_.size()); }

void Operand::copy_from(const Operand& same_layout) {
  stream_.copy(memory_.get(), same_layout.memory_.get(), image_.size());
}

std::size_t Operand::fingerprint() const {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(image_.data()), image_.size()});
}

testing::AssertionResult Operand::unchanged() const {
  constexpr std::size_t kPiece = std::size_t{64} << 20;  // An image may take gigabytes.
  std::vector<std::byte> now;
  for (std::size_t first = 0; first < image_.size(); first += now.size()) {
    now.resize(std::min(kPiece, image_.size() - first));
    stream_.download(now.data(), memory_.get() + first, now.size());
    const std::byte* was = image_.data() + first;
    if (std::memcmp(now.data(), was, now.size()) != 0) {
      return stray_write(std::mismatch(now.begin(), now.end(), was).second - image_.data());
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult Operand::only_elements_were_written() {
  const std::int64_t bytes = facts(on_host_.type).bytes;
  if (!on_host_.empty()) {
    harness::for_each_run(on_host_, [&](const harness::Run run) {
      if (run.stride == 1) {
        std::memset(run.first, blank_, run.count * bytes);
        return;
      }
      for (std::int64_t i = 0; i < run.count; ++i) {
        std::memset(run.first + i * run.stride * bytes, blank_, bytes);
      }
    });
  }
  // All bytes are alike if the image equals itself moved by one.
  const std::byte blank{blank_};
  if (image_[0] == blank && std::memcmp(image_.data(), image_.data() + 1, image_.size() - 1) == 0) {
    return testing::AssertionSuccess();
  }
  return stray_write(std::ranges::find_if(image_, [=](std::byte b) { return b != blank; }) -
                     image_.begin());
}

testing::AssertionResult Operand::stray_write(std::ptrdiff_t byte) const {
  const std::ptrdiff_t from_origin = image_.data() + byte - on_host_.at(0, 0);
  return testing::AssertionFailure() << "a stray write, " << from_origin << " bytes from (0, 0)";
}

}  // namespace wavemm::conformance
