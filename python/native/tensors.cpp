#include "tensors.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace wavemm::python {
namespace {

nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

/// A name that is made anew for each look-up would take longer than the look-up.
struct Names {
  nb::handle dtype = interned("dtype"), shape = interned("shape"), stride = interned("stride");
  nb::handle data_ptr = interned("data_ptr"), new_empty = interned("new_empty");
  nb::handle is_neg = interned("is_neg"), is_conj = interned("is_conj");
};

const Names& names() {
  static const Names all;
  return all;
}

bool is_complex(wavemm_type type) { return type == WAVEMM_C32 || type == WAVEMM_C64; }

void* data_of(nb::handle tensor) { return pointer_in<void>(tensor.attr(names().data_ptr)()); }

/// A row that is added once is a bias, which is not read for each row.
void add_term(Product& product, View c, std::complex<double> beta) {
  wavemm_problem& problem = product.problem;
  std::vector<Dimension>& dimensions = c.dimensions;
  const bool is_bias = beta == 1.0 && dimensions.size() == 1 &&
                       dimensions[0].size == problem.d.cols && !is_complex(c.type);
  while (dimensions.size() < 2) dimensions.insert(dimensions.begin(), {1, 0});
  if (is_bias) return product.add("bias", std::move(c), problem.epilogue.bias);

  Dimension &rows = dimensions[dimensions.size() - 2], &cols = dimensions.back();
  if (rows.size == 1) rows = {problem.d.rows, 0};
  if (cols.size == 1) cols = {problem.d.cols, 0};
  product.add("c", std::move(c), problem.c);
  problem.beta = beta.real();
  problem.beta_imag = beta.imag();
}

std::optional<View> view_of(nb::handle tensor, nb::handle dtype, wavemm_type type) {
  const Names& name = names();
  if (!nb::getattr(tensor, name.dtype).is(dtype) || nb::cast<bool>(tensor.attr(name.is_neg)()))
    return std::nullopt;
  return View{data_of(tensor), type,
              dimensions_of(nb::getattr(tensor, name.shape), tensor.attr(name.stride)()),
              is_complex(type) && nb::cast<bool>(tensor.attr(name.is_conj)())};
}

/// Of the product, in a new tensor.
std::vector<Dimension> dense_dimensions(const View& a, const View& b) {
  std::vector<Dimension> dimensions = a.dimensions;
  dimensions.back() = {b.dimensions.back().size, 1};
  for (std::size_t i = dimensions.size() - 1; i-- > 0;)
    dimensions[i].stride = dimensions[i + 1].stride * dimensions[i + 1].size;
  return dimensions;
}

nb::object new_tensor(nb::handle like, const std::vector<Dimension>& of) {
  const nb::object make = like.attr(names().new_empty);
  return of.size() == 2 ? make(of[0].size, of[1].size) : make(of[0].size, of[1].size, of[2].size);
}

}  // namespace

nb::object multiply_tensors(const nb::dict& types, nb::handle stream, nb::handle allocate,
                            std::size_t dimensions, wavemm_math math, nb::handle a, nb::handle b,
                            nb::handle c, std::complex<double> beta, std::complex<double> alpha,
                            nb::handle out) {
  const nb::object dtype = nb::getattr(a, names().dtype);
  if (!types.contains(dtype)) return nb::none();
  const auto type = nb::cast<wavemm_type>(types[dtype]);
  const auto view = [&](nb::handle tensor) { return view_of(tensor, dtype, type); };
  std::optional<View> of_a = view(a), of_b = view(b);
  if (!of_a || !of_b || of_a->dimensions.size() != dimensions ||
      of_b->dimensions.size() != dimensions)
    return nb::none();
  if (dimensions == 3 && of_a->dimensions[0].size != of_b->dimensions[0].size) return nb::none();
  std::optional<View> of_c = c.is_none() ? std::nullopt : view(c);
  if (!of_c && !c.is_none()) return nb::none();

  std::vector<Dimension> dense = dense_dimensions(*of_a, *of_b);
  nb::object result = out.is_none() ? new_tensor(a, dense) : nb::borrow(out);
  std::optional<View> of_d = out.is_none() ? View{data_of(result), type, dense, false} : view(out);
  if (!of_d || !std::ranges::equal(of_d->dimensions, dense, {}, &Dimension::size, &Dimension::size))
    return nb::none();

  Product product(*std::move(of_a), *std::move(of_b), *std::move(of_d), allocate, result);
  if (of_c) add_term(product, *std::move(of_c), beta);
  product.problem.alpha = alpha.real();
  product.problem.alpha_imag = alpha.imag();
  product.problem.math = math;
  product.options.stream = pointer_in<void>(stream(result));
  try {
    product.run();
  } catch (const Error& error) {
    if (error.status() != WAVEMM_INVALID_ARGUMENT && error.status() != WAVEMM_UNSUPPORTED) throw;
    return nb::none();
  }
  return result;
}

}  // namespace wavemm::python
