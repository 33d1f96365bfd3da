#pragma once

#include "harness/device.hpp"

namespace wavemm::bench {

/// Memory that is kept from case to case, since getting it is slow on a GPU.
class Arena {
 public:
  using Allocate = harness::Buffer (harness::Device::*)(std::size_t) const;

  explicit Arena(const harness::Device& device, Allocate allocate = &harness::Device::allocate)
      : device_(&device), allocate_(allocate) {}

  /// Growing moves the memory and loses its contents.
  void reserve(std::size_t bytes) {
    if (bytes <= bytes_) return;
    buffer_.reset();
    bytes_ = 0;
    buffer_ = (device_->*allocate_)(bytes);
    bytes_ = bytes;
  }

  [[nodiscard]] std::byte* data() const { return buffer_.get(); }

 private:
  const harness::Device* device_;
  Allocate allocate_;
  harness::Buffer buffer_;
  std::size_t bytes_ = 0;
};

}  // namespace wavemm::bench
