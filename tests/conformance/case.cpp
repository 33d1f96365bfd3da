#include "tests/conformance/case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/types.hpp"

namespace wavemm::conformance {
namespace {

struct FamilyFacts {
  Type input, output;
  Order a, b;
};

/// In the order of Family's values.
constexpr std::array<FamilyFacts, 6> kFamilies{{
    {Type::bf16, Type::bf16, Order::row_major, Order::col_major},
    {Type::f16, Type::f32, Order::col_major, Order::row_major},
    {Type::f16, Type::f16, Order::row_major, Order::row_major},
    {Type::bf16, Type::f32, Order::col_major, Order::col_major},
    {Type::f32, Type::f32, Order::row_major, Order::row_major},
    {Type::f64, Type::f64, Order::col_major, Order::col_major},
}};

std::string describe(const Layout& layout, std::int64_t rows, std::int64_t cols,
                     std::int64_t batches) {
  const harness::Matrix matrix = layout.matrix(Type::f32, rows, cols, batches);
  return fmt::format("({},{},{})+{}{}", matrix.row_stride, matrix.col_stride,
                     layout.shared ? 0 : matrix.batch_stride, layout.offset,
                     layout.fence == Fence::nan_margins ? "" : " fenced");
}

}  // namespace

harness::Matrix Layout::matrix(Type type, std::int64_t rows, std::int64_t cols,
                               std::int64_t batches) const {
  const bool by_rows = order == Order::row_major;
  const std::int64_t line = std::max<std::int64_t>(by_rows ? cols : rows, 1) * step;
  const std::int64_t ld = round_up(line, ld_multiple) + line_gap;
  return {.type = type,
          .rows = rows,
          .cols = cols,
          .batches = shared ? 1 : batches,
          .row_stride = row_sign * (by_rows ? ld : step),
          .col_stride = col_sign * (by_rows ? step : ld),
          .batch_stride = batch_sign * (ld * (by_rows ? rows : cols) + batch_gap)};
}

std::ostream& operator<<(std::ostream& out, const Case& c) {
  const auto [m, n, k, batches] = c.shape;
  return out << fmt::format(
                    "{}x{}x{} batch {} {}->{} alpha {} beta {}; (strides)+offset: a{} b{} c{} d{}",
                    m, n, k, batches, facts(c.input).name, facts(c.output).name, c.alpha, c.beta,
                    describe(c.a, m, k, batches), describe(c.b, k, n, batches),
                    c.c_is_d ? "=d" : describe(c.c, m, n, batches), describe(c.d, m, n, batches))
             << (c.narrow_sums ? "; narrow sums" : "");
}

Case make_case(Family family, const Shape& shape, const std::vector<Change>& changes) {
  const auto [input, output, a, b] = kFamilies[static_cast<std::size_t>(family)];
  Case made{.shape = shape, .input = input, .output = output, .a = {a}, .b = {b}};
  for (const Change& change : changes) change(made);
  return made;
}

Cases families(const std::vector<Shape>& shapes) {
  Cases cases;
  for (const Shape& shape : shapes) {
    for (std::size_t family = 0; family < kFamilies.size(); ++family) {
      cases.push_back(make_case(static_cast<Family>(family), shape));
    }
  }
  return cases;
}

Cases vary(const Cases& cases, const std::vector<Change>& changes) {
  Cases varied;
  for (const Case& original : cases) {
    for (const Change& change : changes) change(varied.emplace_back(original));
  }
  return varied;
}

void as_is(Case&) {}

void with_beta(Case& c) {
  c.alpha = -0.5;
  c.beta = 2;
}

void with_c_apart(Case& c) {
  with_beta(c);
  c.c_is_d = false;
}

void packed(Case& c) {
  for (Layout* layout : c.layouts()) layout->ld_multiple = 1;
}

void unaligned(Case& c) {
  for (Layout* layout : c.layouts()) layout->line_gap = layout->offset = 1;
}

void transposed(Case& c) {
  std::swap(c.shape.m, c.shape.n);
  std::swap(c.a, c.b);
  for (Layout* layout : c.layouts()) {
    layout->order = other(layout->order);
    std::swap(layout->row_sign, layout->col_sign);
  }
}

Change both(const Change& first, const Change& second) {
  return [=](Case& c) {
    first(c);
    second(c);
  };
}

}  // namespace wavemm::conformance
