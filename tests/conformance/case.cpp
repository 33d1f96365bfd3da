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
  std::optional<Type> b_input;
};

/// In the order of Family's values.
constexpr std::array<FamilyFacts, 12> kFamilies{{
    {Type::bf16, Type::bf16, Order::row_major, Order::col_major},
    {Type::f16, Type::f32, Order::col_major, Order::row_major},
    {Type::f16, Type::f16, Order::row_major, Order::row_major},
    {Type::bf16, Type::f32, Order::col_major, Order::col_major},
    {Type::f32, Type::f32, Order::row_major, Order::row_major},
    {Type::f64, Type::f64, Order::col_major, Order::col_major},
    {Type::e4m3, Type::bf16, Order::row_major, Order::col_major},
    {Type::e5m2, Type::f32, Order::col_major, Order::row_major, Type::e4m3},
    {Type::i8, Type::i32, Order::row_major, Order::col_major},
    {Type::u8, Type::i32, Order::row_major, Order::row_major, Type::i4},
    {Type::c32, Type::c32, Order::row_major, Order::row_major},
    {Type::c64, Type::c64, Order::col_major, Order::col_major},
}};

std::string describe(const Layout& layout, Type type, std::int64_t rows, std::int64_t cols,
                     std::int64_t batches) {
  const harness::Matrix matrix = layout.matrix(type, rows, cols, batches);
  return fmt::format("({},{},{})+{}{}{}{}", matrix.row_stride, matrix.col_stride,
                     layout.shared ? 0 : matrix.batch_stride, layout.offset,
                     layout.fence == Fence::nan_margins ? "" : " fenced",
                     layout.conjugate ? " conjugate" : "", layout.pointers ? " pointers" : "");
}

std::string describe(double real, double imag) {
  return imag == 0 ? fmt::to_string(real) : fmt::format("{}{:+}i", real, imag);
}

Cases families_between(Family first, Family last, const std::vector<Shape>& shapes) {
  Cases cases;
  for (const Shape& shape : shapes) {
    for (int family = static_cast<int>(first); family <= static_cast<int>(last); ++family) {
      cases.push_back(make_case(static_cast<Family>(family), shape));
    }
  }
  return cases;
}

Cases pairs_of(const std::vector<Type>& types, Case spec) {
  Cases cases;
  for (const Type a : types) {
    for (const Type b : types) {
      spec.input = a;
      spec.b_input = b;
      cases.push_back(spec);
    }
  }
  return cases;
}

}  // namespace

harness::Matrix Layout::matrix(Type type, std::int64_t rows, std::int64_t cols,
                               std::int64_t batches) const {
  const bool by_rows = order == Order::row_major;
  const std::int64_t line = std::max<std::int64_t>(by_rows ? cols : rows, 1) * step;
  const int elements_in_16_bits = std::max(16 / facts(type).bits(), 1);
  const int multiple = ld_multiple == 1 ? 1 : ld_multiple * elements_in_16_bits;
  const std::int64_t ld = round_up(line, multiple) + line_gap;
  return {.type = type,
          .rows = rows,
          .cols = cols,
          .batches = shared ? 1 : batches,
          .row_stride = row_sign * (by_rows ? ld : step),
          .col_stride = col_sign * (by_rows ? step : ld),
          .batch_stride = batch_sign * (ld * (by_rows ? rows : cols) + batch_gap),
          .conjugate = conjugate};
}

std::ostream& operator<<(std::ostream& out, const Case& c) {
  const auto [m, n, k, batches] = c.shape;
  out << fmt::format("{}x{}x{} batch {} {}", m, n, k, batches, facts(c.input).name);
  if (c.b_input) out << '*' << facts(*c.b_input).name;
  out << fmt::format("->{} alpha {} beta {}; (strides)+offset: a{} b{} c{} d{}",
                     facts(c.output).name, describe(c.alpha, c.alpha_imag),
                     describe(c.beta, c.beta_imag), describe(c.a, c.input, m, k, batches),
                     describe(c.b, c.b_type(), k, n, batches),
                     c.c_is_d ? "=d" : describe(c.c, c.output, m, n, batches),
                     describe(c.d, c.output, m, n, batches));
  if (c.math != WAVEMM_MATH_DEFAULT) out << "; math " << c.math;
  if (const harness::Steps& s = c.steps; s.any()) {
    out << fmt::format("; fused: activation {} gated {} before {} scales {} groups {}",
                       s.activation, s.gated, s.before.has_value(), s.a_scales || s.b_scales,
                       s.grouping);
  }
  return out << (c.narrow_sums ? "; narrow sums" : "");
}

Case make_case(Family family, const Shape& shape, const std::vector<Change>& changes) {
  const auto [input, output, a, b, b_input] = kFamilies[static_cast<std::size_t>(family)];
  Case made{
      .shape = shape, .input = input, .output = output, .a = {a}, .b = {b}, .b_input = b_input};
  for (const Change& change : changes) change(made);
  return made;
}

Cases families(const std::vector<Shape>& shapes) {
  return families_between(Family::bf16, Family::f64, shapes);
}

Cases other_families(const std::vector<Shape>& shapes) {
  return families_between(Family::fp8, Family::c64, shapes);
}

Cases fp8_pairs(const Shape& shape) {
  return pairs_of({Type::e4m3, Type::e5m2}, make_case(Family::fp8, shape, {into(Type::f32)}));
}

Cases integer_pairs(const Shape& shape) {
  return pairs_of({Type::i8, Type::u8, Type::i4}, make_case(Family::i8, shape));
}

Cases joined(Cases first, const Cases& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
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
  c.alpha = c.output == Type::i32 ? -3 : -0.5;
  c.beta = 2;
  if (!facts(c.output).complex()) return;
  c.alpha_imag = 0.25;
  c.beta_imag = -1;
}

void c_apart(Case& c) { c.c_is_d = false; }

void with_c_apart(Case& c) {
  with_beta(c);
  c_apart(c);
}

void packed(Case& c) {
  for (Layout* layout : c.layouts()) layout->ld_multiple = 1;
}

void unaligned(Case& c) {
  for (Layout* layout : c.layouts()) layout->line_gap = layout->offset = 1;
}

void by_pointers(Case& c) {
  for (Layout* layout : c.layouts()) layout->pointers = true;
}

void transposed(Case& c) {
  std::swap(c.shape.m, c.shape.n);
  std::swap(c.a, c.b);
  if (c.b_input) std::swap(c.input, *c.b_input);
  for (Layout* layout : c.layouts()) {
    layout->order = other(layout->order);
    std::swap(layout->row_sign, layout->col_sign);
  }
}

Change scaled(std::complex<double> alpha, std::complex<double> beta) {
  return [=](Case& c) {
    c.alpha = alpha.real();
    c.alpha_imag = alpha.imag();
    c.beta = beta.real();
    c.beta_imag = beta.imag();
  };
}

Change weights_of(Type type) {
  return [=](Case& c) {
    c.b_input = type;
    c.a.order = Order::row_major;
    c.b.order = Order::col_major;
    c.b.ld_multiple = 32;
  };
}

Change into(Type output) {
  return [=](Case& c) { c.output = output; };
}

Change with_math(wavemm_math math) {
  return [=](Case& c) { c.math = math; };
}

Change fenced(Fence fence) {
  return [=](Case& c) {
    for (Layout* layout : c.layouts()) layout->fence = fence;
  };
}

std::vector<Change> to_each_operand(const std::function<void(Layout&)>& change, int operands) {
  std::vector<Change> changes(operands);
  for (int i = 0; i < operands; ++i) changes[i] = [=](Case& c) { change(*c.layouts()[i]); };
  return changes;
}

std::vector<Change> to_each_input(const std::function<void(Layout&)>& change) {
  return to_each_operand(change, 3);
}

Cases in_all_eight_orders(Cases cases) {
  cases = vary(cases, {as_is, [](Case& c) { c.a.order = other(c.a.order); }});
  cases = vary(cases, {as_is, [](Case& c) { c.b.order = other(c.b.order); }});
  return vary(cases, {as_is, transposed});
}

Change both(const Change& first, const Change& second) {
  return [=](Case& c) {
    first(c);
    second(c);
  };
}

}  // namespace wavemm::conformance
