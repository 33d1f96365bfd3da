#include "product.hpp"

#include <array>
#include <string>

namespace wavemm::python {

int bits_of(wavemm_type type) {
  // In the order of wavemm_type's values, which start at 1.
  constexpr std::array kBits{32, 64, 16, 16, 8, 8, 8, 8, 4, 32, 64, 128};
  return kBits.at(type - 1);
}

std::vector<Dimension> dimensions_of(nb::handle shape, nb::handle strides) {
  const auto sizes = nb::cast<nb::tuple>(shape), steps = nb::cast<nb::tuple>(strides);
  if (sizes.size() != steps.size())
    throw nb::value_error("a shape and its strides differ in length");
  std::vector<Dimension> dimensions(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i)
    dimensions[i] = {nb::cast<std::int64_t>(sizes[i]), nb::cast<std::int64_t>(steps[i])};
  return dimensions;
}

Product::Product(View a, View b, View d, nb::handle allocate, nb::handle like)
    : allocate_(allocate), like_(like) {
  stacks_.reserve(4);
  add("out", std::move(d), problem.d);
  add("a", std::move(a), problem.a);
  add("b", std::move(b), problem.b);
  if (allocate.is_none()) return;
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

void Product::add(const char* name, View view, wavemm_matrix& matrix) {
  std::vector<Dimension>& outer = view.dimensions;
  if (outer.size() < 2)
    throw nb::value_error((std::string(name) + " has too few dimensions").c_str());
  const Dimension rows = outer[outer.size() - 2], cols = outer.back();
  outer.resize(outer.size() - 2);
  const std::uint32_t flags = WAVEMM_ANY_STRIDES | (view.conjugate ? WAVEMM_CONJUGATE : 0);
  matrix = {view.data, view.type, flags, rows.size, cols.size, 1, rows.stride, cols.stride, 0};
  stacks_.push_back({name, &matrix, std::move(outer), bits_of(view.type)});
}

void Product::run() {
  const auto multiply = [&] { check(wavemm_matmul(&problem, &options)); };
  const nb::gil_scoped_release others_may_run;
  if (problem.groups.along == WAVEMM_NO_GROUPS) {
    const bool differs_by_row = problem.a_scales.values.rows > 1 ||
                                problem.a_scales.block_rows != 0 || problem.epilogue.bias.rows > 1;
    return for_each_batch(problem, stacks_, !differs_by_row, multiply);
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

}  // namespace wavemm::python
