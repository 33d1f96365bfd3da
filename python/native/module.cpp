// wavemm._core: the C interface, for arrays that Python has described. _core.pyi has the
// signatures.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/string.h>

#include <complex>

#include "product.hpp"
#include "tensors.hpp"

namespace wavemm::python {
namespace {

/// Of a tuple that _arrays.py calls a View.
View view_of(nb::handle described) {
  const auto view = nb::cast<nb::tuple>(described);
  return {pointer_in<void>(view[0]), nb::cast<wavemm_type>(view[1]),
          dimensions_of(view[2], view[3]), nb::cast<bool>(view[4])};
}

void set_scalar(nb::handle value, double& real, double& imag) {
  const auto number = nb::cast<std::complex<double>>(value);
  real = number.real();
  imag = number.imag();
}

void read_extra(Product& product, std::string_view key, nb::handle value) {
  wavemm_problem& p = product.problem;
  wavemm_epilogue& e = p.epilogue;
  const auto add = [&](const char* name, wavemm_matrix& matrix) {
    product.add(name, view_of(value), matrix);
  };
  const auto add_scales = [&](const char* name, wavemm_scales& scales) {
    product.add(name, view_of(value[0]), scales.values);
    scales.block_rows = nb::cast<std::int64_t>(value[1]);
    scales.block_cols = nb::cast<std::int64_t>(value[2]);
  };
  if (key == "bias") return add("bias", e.bias);
  if (key == "c") return add("c", p.c);
  if (key == "before") return add("before", e.before);
  if (key == "b_zeros") return add("zeros", p.b_zeros);
  if (key == "a_scales") return add_scales("a_scales", p.a_scales);
  if (key == "b_scales") return add_scales("b_scales", p.b_scales);
  if (key == "alpha") return set_scalar(value, p.alpha, p.alpha_imag);
  if (key == "beta") return set_scalar(value, p.beta, p.beta_imag);
  if (key == "math") {
    p.math = nb::cast<wavemm_math>(value);
  } else if (key == "activation") {
    e.activation = nb::cast<wavemm_activation>(value[0]);
    e.clamp_min = nb::cast<double>(value[1]);
    e.clamp_max = nb::cast<double>(value[2]);
  } else if (key == "gated") {
    e.gated = 1;
  } else if (key == "scale") {
    e.scale = pointer_in<float>(value);
  } else if (key == "amax") {
    e.amax = pointer_in<float>(value);
  } else if (key == "groups") {
    p.groups = {nb::cast<wavemm_grouping>(value[0]), nb::cast<std::int32_t>(value[1]),
                pointer_in<std::int32_t>(value[2])};
  } else if (key == "batch_invariant") {
    p.batch_invariant = 1;
  } else if (key == "plan") {
    product.options.plan = nb::cast<const char*>(value);
  } else if (key == "waits") {
    product.options.waits = 1;
  } else {
    throw nb::key_error(std::string(key).c_str());
  }
}

void multiply(nb::handle a, nb::handle b, nb::handle d, nb::handle stream, nb::handle allocate,
              nb::handle like, const nb::dict& extras) {
  Product product(view_of(a), view_of(b), view_of(d), allocate, like);
  product.options.stream = pointer_in<void>(stream);
  for (const auto [key, value] : extras) read_extra(product, nb::cast<const char*>(key), value);
  product.run();
}

/// The copy's length along k, with its padding.
std::int64_t packed_length(wavemm_type type, std::int64_t k) {
  const std::size_t bytes = packed_bytes(wavemm_col_major(nullptr, type, k, 1, k), WAVEMM_SIDE_B);
  return static_cast<std::int64_t>(bytes * 8 / bits_of(type));
}

nb::tuple describe(const nb::ndarray<nb::ro>& array) {
  nb::list shape, strides;
  for (std::size_t i = 0; i < array.ndim(); ++i) {
    shape.append(array.shape(i));
    strides.append(array.stride(i));
  }
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(array.data()), array.dtype().code,
                        array.dtype().bits, nb::tuple(shape), nb::tuple(strides));
}

void translate(const std::exception_ptr& thrown, void* /*user*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const wavemm_status status = error.status();
    PyErr_SetString(status == WAVEMM_INVALID_ARGUMENT ? PyExc_ValueError
                    : status == WAVEMM_UNSUPPORTED    ? PyExc_TypeError
                    : status == WAVEMM_OUT_OF_MEMORY  ? PyExc_MemoryError
                                                      : PyExc_RuntimeError,
                    error.what());
  }
}

}  // namespace
}  // namespace wavemm::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's signature.
NB_MODULE(_core, module) {
  using namespace wavemm::python;
  using nanobind::arg;
  nanobind::register_exception_translator(translate);
  module.def("multiply", multiply, arg(), arg(), arg(), arg(), arg().none(), arg().none(), arg());
  module.def("multiply_tensors", multiply_tensors, arg(), arg(), arg(), arg(), arg(), arg(), arg(),
             arg("c") = nanobind::none(), arg("beta") = 1, arg("alpha") = 1,
             arg("out") = nanobind::none());
  module.def("packed_length", packed_length);
  module.def("describe", describe, arg().noconvert());
  module.def("version", wavemm_version);
}
