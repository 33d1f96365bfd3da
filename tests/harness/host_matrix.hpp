#pragma once

#include <vector>

#include "harness/random.hpp"

namespace wavemm::harness {

/// Packed column-major matrices that own their memory, and start unwritten.
class HostMatrix : public Matrix {
 public:
  HostMatrix(Type element, std::int64_t m, std::int64_t n, std::int64_t count = 1)
      : Matrix{nullptr, element, m, n, count, 1, m, m * n},
        bytes_(span_bytes(), unwritten_byte(element)) {
    data = bytes_.data();
  }
  HostMatrix(const HostMatrix&) = delete;
  HostMatrix& operator=(const HostMatrix&) = delete;

  /// Sets each element to `value(row, col, batch)`.
  template <class Value>
  void assign(const Value& value) const {
    for (std::int64_t i = 0; i < rows * cols * batches; ++i) {
      const std::int64_t row = i % rows, col = i / rows % cols, batch = i / rows / cols;
      set(row, col, batch, value(row, col, batch));
    }
  }

  void fill(double value) const {
    assign([=](auto...) { return value; });
  }

  [[nodiscard]] std::vector<double> values() const {
    std::vector<double> all(rows * cols * batches);
    load(type, data, 1, std::ssize(all), all.data());
    return all;
  }

 private:
  std::vector<std::uint8_t> bytes_;
};

}  // namespace wavemm::harness
