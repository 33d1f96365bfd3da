#pragma once

#include <functional>

#include "bench/input/case.hpp"

namespace wavemm::bench {

/// Where one copy of the operands lies, or the arrays of their matrices' addresses.
struct Addresses {
  void *a, *b, *c, *d;
  void* extras = nullptr;  ///< Those of the fusion.
};

inline harness::Product placed(harness::Product product, const Addresses& at) {
  product.a.data = at.a;
  product.b.data = at.b;
  product.c.data = at.c;
  product.d.data = at.d;
  return product;
}

/// What wavemm is called with: the case's product, or with a fusion, its transpose.
inline harness::Product as_called(const Case& test, const Addresses& at) {
  harness::Product product = placed(test.product, at);
  if (!test.fusion.steps.any()) return product;
  std::swap(product.a, product.b);
  for (harness::Matrix* matrix : {&product.a, &product.b, &product.c, &product.d})
    *matrix = matrix->transposed();
  product.fusion = test.fusion.placed_at(at.extras);
  return product;
}

/// Queues one product on the run's stream.
using Call = std::function<void(const Addresses&)>;

}  // namespace wavemm::bench
