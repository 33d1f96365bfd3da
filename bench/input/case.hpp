#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/input/settings.hpp"
#include "harness/product.hpp"
#include "harness/random.hpp"

namespace wavemm::bench {

/// One product to time.
struct Case {
  std::string name;
  /// Why the case cannot run, and where it was written. If set, only the name is valid.
  std::string fault;

  harness::Product product;  ///< Sizes, types and strides; no addresses.
  bool transpose_a = false, transpose_b = false;
  harness::Distribution distribution = harness::Distribution::normal;
  std::int64_t rotating_bytes = 0;
  std::int64_t iters = 0, cold_iters = 0;
  int requested_solutions = 1;
  std::vector<std::string> plans;

  /// The part of the name before '/'; empty if there is none.
  [[nodiscard]] std::string family() const;
  /// "NT", say.
  [[nodiscard]] std::string layout() const;
  [[nodiscard]] double operations() const;
  /// Whether C needs no memory of its own: it is not read, and could be D.
  [[nodiscard]] bool c_is_d() const {
    return product.beta == 0 && product.c.type == product.d.type;
  }
};

/// Understands settings. A bad one gives a faulty case; `origin` says where they were written.
Case make_case(const Settings& settings, const std::string& origin);

/// A case that cannot run, named as the settings say or else after its origin.
Case faulty_case(const Settings& settings, const std::string& origin, const std::string& cause);

}  // namespace wavemm::bench
