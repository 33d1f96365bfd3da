// One call of the C interface, on arrays with any number of dimensions.
#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "batches.hpp"

namespace wavemm::python {

namespace nb = nanobind;

int bits_of(wavemm_type type);

template <class T>
T* pointer_in(nb::handle address) {
  return reinterpret_cast<T*>(nb::cast<std::uintptr_t>(address));
}

struct View {
  void* data;
  wavemm_type type;
  std::vector<Dimension> dimensions;
  bool conjugate;
};

/// From two tuples. Strides count elements.
std::vector<Dimension> dimensions_of(nb::handle shape, nb::handle strides);

class Product {
 public:
  /// Scratch memory comes from `allocate(like, bytes)`, unless that is None. It gives an object
  /// that owns the memory, and its address.
  Product(View a, View b, View d, nb::handle allocate, nb::handle like);

  /// Points one of the problem's matrices at a view of two dimensions or more.
  void add(const char* name, View view, wavemm_matrix& matrix);

  void run();

  wavemm_problem problem{.size = sizeof(wavemm_problem), .alpha = 1};
  wavemm_options options{.size = sizeof(wavemm_options)};

 private:
  std::vector<Stack> stacks_;
  nb::handle allocate_, like_;
  nb::object scratch_;
};

}  // namespace wavemm::python
