// PyTorch's mm, addmm, bmm and baddbmm, in about the time that its own take on the host.
#pragma once

#include <complex>

#include "product.hpp"

namespace wavemm::python {

/// Returns alpha * a * b + beta * c, for an a and b of so many dimensions, in `out` if that is not
/// None. None if it leaves the call to another, who may word its error. `types` gives the
/// wavemm_type of each dtype that is taken, `stream(tensor)` an address, and `allocate` is
/// Product's.
///
/// It calls the Python methods of tensors, and so needs no header of PyTorch and suits any build.
nb::object multiply_tensors(const nb::dict& types, nb::handle stream, nb::handle allocate,
                            std::size_t dimensions, wavemm_math math, nb::handle a, nb::handle b,
                            nb::handle c, std::complex<double> beta, std::complex<double> alpha,
                            nb::handle out);

}  // namespace wavemm::python
