#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <vector>

#include "harness/device.hpp"
#include "tests/conformance/case.hpp"

namespace wavemm::conformance {

/// A matrix on a device, and its image on the host. Elements, gaps and margins all start as NaN,
/// or as integers far from zero. Copies move the whole image, in the order of one stream.
class Operand {
 public:
  Operand(const harness::Device& device, harness::Stream& stream, const Layout& layout, Type type,
          std::int64_t rows, std::int64_t cols, std::int64_t batches = 1);

  [[nodiscard]] const harness::Matrix& on_host() const { return on_host_; }
  [[nodiscard]] const harness::Matrix& on_device() const { return on_device_; }

  void upload();
  void download();

  /// These two queue their work, and do not wait for it.
  void fill_with_nan();
  void copy_from(const Operand& same_layout);

  /// A hash of the host's image.
  [[nodiscard]] std::size_t fingerprint() const;

  /// Whether the device's image is still the host's.
  [[nodiscard]] testing::AssertionResult unchanged() const;

  /// Whether the host's image is as it began, outside the elements. Erases the elements.
  [[nodiscard]] testing::AssertionResult only_elements_were_written();

 private:
  [[nodiscard]] testing::AssertionResult stray_write(std::ptrdiff_t byte) const;

  harness::Stream& stream_;
  std::vector<std::byte> image_;
  std::uint8_t blank_;
  std::vector<std::int64_t> scatter_;
  harness::Buffer memory_, pointers_;
  harness::Matrix on_host_, on_device_;
};

}  // namespace wavemm::conformance
