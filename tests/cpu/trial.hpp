// Products in host memory, for tests that call the back end below the public interface.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "cpu/machine.hpp"
#include "harness/random.hpp"
#include "harness/reference.hpp"

namespace wavemm::cpu {

/// Runs once for each instruction set that this CPU has.
class EachInstructionSet : public testing::TestWithParam<InstructionSet> {
 protected:
  [[nodiscard]] static Machine machine(int threads = 2) {
    return {GetParam(), threads, Index{32} << 10, Index{512} << 10};
  }
};

inline void PrintTo(const InstructionSet& isa, std::ostream* out) {
  std::ranges::replace_copy(isa.name, std::ostream_iterator<char>(*out), '-', '_');
}

enum class Order : std::uint8_t { rows, columns, spaced };

struct Case {
  Index m = 1, n = 1, k = 1, batches = 1;
  harness::Type input = harness::Type::f32, output = harness::Type::f32;
  Order a = Order::rows, b = Order::rows, d = Order::rows;
  double alpha = 1, beta = 0;
  double alpha_imag = 0, beta_imag = 0;
  bool conjugates_a = false, conjugates_b = false;
  std::optional<harness::Type> b_input;  ///< If B's type is not `input`.
};

/// A case with random inputs, each in an allocation of just its size. C is D.
class Trial {
 public:
  Trial(const Case& spec, harness::Distribution distribution);
  Trial(const Trial&) = delete;

  [[nodiscard]] Problem problem() const { return normalised(checked(product.api())); }

  /// Gives D its first values again: C, or NaN if beta is 0.
  void reset();

  [[nodiscard]] const std::vector<std::byte>& result() const { return d_; }

  harness::Product product;

 private:
  std::vector<std::byte> a_, b_, c_, d_;
};

}  // namespace wavemm::cpu
