// wavemm._core: the C interface, for arrays that Python has described. _core.pyi has the
// signatures.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/string.h>

#include <array>
#include <complex>

#include "batches.hpp"

namespace wavemm::python {
namespace {

namespace nb = nanobind;

/// In the order of wavemm_type's values, which start at 1.
constexpr std::array kBits{32, 64, 16, 16, 8, 8, 8, 8, 4, 32, 64, 128};

template <class T>
T* pointer_in(nb::handle address) {
  return reinterpret_cast<T*>(nb::cast<std::uintptr_t>(address));
}

/// Reads a View of two dimensions or more into `matrix`.
Stack read_view(const char* name, nb::handle described, wavemm_matrix& matrix) {
  const auto view = nb::cast<nb::tuple>(described);
  const auto shape = nb::cast<nb::tuple>(view[2]), strides = nb::cast<nb::tuple>(view[3]);
  if (shape.size() < 2 || strides.size() != shape.size())
    throw nb::value_error((std::string(name) + " has too few dimensions").c_str());
  const auto dimension = [&](std::size_t i) {
    return Dimension{nb::cast<std::int64_t>(shape[i]), nb::cast<std::int64_t>(strides[i])};
  };
  const Dimension rows = dimension(shape.size() - 2), cols = dimension(shape.size() - 1);
  const std::uint32_t flags = WAVEMM_ANY_STRIDES | (nb::cast<bool>(view[4]) ? WAVEMM_CONJUGATE : 0);
  matrix = {pointer_in<void>(view[0]),
            nb::cast<wavemm_type>(view[1]),
            flags,
            rows.size,
            cols.size,
            1,
            rows.stride,
            cols.stride,
            0};
  Stack stack{name, &matrix, {}, kBits.at(matrix.type - 1)};
  for (std::size_t i = 0; i + 2 < shape.size(); ++i) stack.outer.push_back(dimension(i));
  return stack;
}

/// One call's arguments.
class Product {
 public:
  Product(nb::handle a, nb::handle b, nb::handle d) {
    stacks_.reserve(4);
    add("out", d, problem_.d);
    add("a", a, problem_.a);
    add("b", b, problem_.b);
  }

  void read(const nb::dict& extras) {
    for (const auto [key, value] : extras) read(nb::cast<const char*>(key), value);
  }

  /// `allocate(like, bytes)` gives an object that owns scratch memory, and its address.
  void take_scratch_from(nb::handle allocate, nb::handle like) {
    allocate_ = allocate;
    like_ = like;
    options.allocate_user = this;
    options.allocate = [](std::size_t bytes, void* user) -> void* {
      auto& self = *static_cast<Product*>(user);
      const nb::gil_scoped_acquire gil;
      try {
        self.scratch_.reset();
        self.scratch_ = self.allocate_(self.like_, bytes);
        return pointer_in<void>(self.scratch_[1]);
      } catch (const nb::python_error&) {
        return nullptr;
      }
    };
  }

  void run() {
    const auto multiply = [&] { check(wavemm_matmul(&problem_, &options)); };
    const nb::gil_scoped_release others_may_run;
    if (problem_.groups.along == WAVEMM_NO_GROUPS) {
      const bool differs_by_row = problem_.a_scales.values.rows > 1 ||
                                  problem_.a_scales.block_rows != 0 ||
                                  problem_.epilogue.bias.rows > 1;
      return for_each_batch(problem_, stacks_, !differs_by_row, multiply);
    }
    for (const auto& [name, matrix, outer, bits] : stacks_) {
      if (outer.size() > 1)
        throw Error(WAVEMM_INVALID_ARGUMENT,
                    std::string(name) + " has too many dimensions for groups");
      if (outer.empty()) continue;
      matrix->batches = outer[0].size;
      matrix->batch_stride = outer[0].stride;
    }
    multiply();
  }

  wavemm_options options{.size = sizeof(wavemm_options)};

 private:
  void add(const char* name, nb::handle view, wavemm_matrix& matrix) {
    stacks_.push_back(read_view(name, view, matrix));
  }

  void add_scales(const char* name, nb::handle value, wavemm_scales& scales) {
    add(name, value[0], scales.values);
    scales.block_rows = nb::cast<std::int64_t>(value[1]);
    scales.block_cols = nb::cast<std::int64_t>(value[2]);
  }

  static void set_scalar(nb::handle value, double& real, double& imag) {
    const auto number = nb::cast<std::complex<double>>(value);
    real = number.real();
    imag = number.imag();
  }

  void read(std::string_view key, nb::handle value) {
    wavemm_problem& p = problem_;
    wavemm_epilogue& e = p.epilogue;
    if (key == "bias") return add("bias", value, e.bias);
    if (key == "c") return add("c", value, p.c);
    if (key == "before") return add("before", value, e.before);
    if (key == "b_zeros") return add("zeros", value, p.b_zeros);
    if (key == "a_scales") return add_scales("a_scales", value, p.a_scales);
    if (key == "b_scales") return add_scales("b_scales", value, p.b_scales);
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
      options.plan = nb::cast<const char*>(value);
    } else if (key == "waits") {
      options.waits = 1;
    } else {
      throw nb::key_error(std::string(key).c_str());
    }
  }

  wavemm_problem problem_{.size = sizeof(wavemm_problem), .alpha = 1};
  std::vector<Stack> stacks_;
  nb::handle allocate_, like_;
  nb::object scratch_;
};

void multiply(nb::handle a, nb::handle b, nb::handle d, std::uintptr_t stream, nb::handle allocate,
              nb::handle like, nb::handle extras) {
  Product product(a, b, d);
  product.options.stream = reinterpret_cast<void*>(stream);
  if (!allocate.is_none()) product.take_scratch_from(allocate, like);
  if (!extras.is_none()) product.read(nb::cast<nb::dict>(extras));
  product.run();
}

/// The copy's length along k, with its padding.
std::int64_t packed_length(wavemm_type type, std::int64_t k) {
  const std::size_t bytes = packed_bytes(wavemm_col_major(nullptr, type, k, 1, k), WAVEMM_SIDE_B);
  return static_cast<std::int64_t>(bytes * 8 / kBits.at(type - 1));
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
  module.def("multiply", multiply, arg(), arg(), arg(), arg(), arg().none(), arg().none(),
             arg().none());
  module.def("packed_length", packed_length);
  module.def("describe", describe, arg().noconvert());
  module.def("version", wavemm_version);
}
