#pragma once

#include <functional>

#include "harness/product.hpp"

namespace wavemm::bench {

/// Where one copy of the operands lies, or the arrays of their matrices' addresses.
struct Addresses {
  void *a, *b, *c, *d;
};

inline harness::Product placed(harness::Product product, const Addresses& at) {
  product.a.data = at.a;
  product.b.data = at.b;
  product.c.data = at.c;
  product.d.data = at.d;
  return product;
}

/// Queues one product on the run's stream.
using Call = std::function<void(const Addresses&)>;

}  // namespace wavemm::bench
