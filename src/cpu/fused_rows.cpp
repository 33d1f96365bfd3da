#include "cpu/fused_rows.hpp"

#include <array>
#include <atomic>

#include "core/fusion_arguments.hpp"
#include "cpu/loop_nest.hpp"
#include "wavemm/wave/types.hpp"

namespace wavemm::cpu {
namespace {

using kernels::Steps;

template <class Real>
void load_row(const Operand& x, int count, Real* values) {
  const auto load = [&]<class T>(T /*type*/) {
    const auto* first = static_cast<const T*>(x.data) + x.offset;
    for (int i = 0; i < count; ++i)
      values[i] = wave::convert<Real>(wave::detail::read<T>(first + i * x.col_stride));
  };
  switch (x.type) {
    case Type::f16:
      return load(wave::f16{});
    case Type::bf16:
      return load(wave::bf16{});
    case Type::e4m3:
      return load(wave::e4m3{});
    case Type::e5m2:
      return load(wave::e5m2{});
    case Type::i8:
      return load(wave::i8{});
    case Type::u8:
      return load(wave::u8{});
    default:
      return load(Real{});
  }
}

Matrix matrix_of(const Operand& x) {
  return {static_cast<std::byte*>(x.data) + x.offset * bytes_of(x.type), x.row_stride,
          x.col_stride};
}

}  // namespace

/// One half of each row of a part in turn, for kernels::take_steps().
template <class Real>
class FusedRows::Row {
 public:
  Row(const FusedRows& rows, const Part& part, Index col)
      : rows_(rows),
        fusion_(rows.p_.fused()),
        batch_(part.batch),
        col_(col),
        count_(static_cast<int>(part.cols)) {
    const Steps steps = rows.fusion_.steps;
    if (steps.has(Steps::kColBias))
      load_row(matrix_at(fusion_.bias, batch_, 0, col), count_, bias_.data());
    if (!steps.has(Steps::kColScales)) return;
    for (int i = 0; i < count_; ++i)
      col_scales_[i] = rows.fusion_.b_scales.scale(batch_, col + i, 0);
  }

  void take(Steps steps, Index row, Real* values, const Real* gates) {
    row_ = row;
    values_ = values;
    gates_ = gates;
    if (steps.has(Steps::kRowBias))
      load_row(matrix_at(fusion_.bias, batch_, row, 0), count_, bias_.data());
    if (steps.has(Steps::kRowScales)) row_scale_ = rows_.fusion_.a_scales.scale(batch_, row, 0);
    each([alpha = static_cast<Real>(rows_.p_.alpha)](int /*i*/, Real x) { return alpha * x; });
    kernels::take_steps<Real>(steps, rows_.fusion_, *this);
  }

  void store(const Operand& to) const {
    rows_.machine_.isa[to.type].finish(
        {.m = 1,
         .n = count_,
         .sums = {values_, count_, 1},
         .d = matrix_of(
             matrix_at(to, batch_, row_, col_ - (&to == &rows_.p_.d ? fusion_.up_offset : 0)))});
  }

  template <class Change>
  void each(const Change& change) {
    Real* __restrict values = values_;
    for (int i = 0, count = count_; i < count; ++i) values[i] = change(i, values[i]);
  }
  template <class Change>
  void each_output(const Change& change) {
    each(change);
  }

  [[nodiscard]] float row_scale(int /*i*/) const { return row_scale_; }
  [[nodiscard]] float col_scale(int i) const { return col_scales_[i]; }
  [[nodiscard]] Real bias(int i) const { return bias_[i]; }
  [[nodiscard]] Real gate(int i) const { return gates_[i]; }
  [[nodiscard]] static bool is_inside(int /*i*/) { return true; }
  void store_before() const { store(fusion_.before); }

  void add_c() {
    if (!rows_.p_.reads_c()) return;
    std::array<Real, kMostCols> c;
    load_row(matrix_at(rows_.p_.c, batch_, row_, col_), count_, c.data());
    each([&, beta = static_cast<Real>(rows_.p_.beta)](int i, Real x) { return x + beta * c[i]; });
  }

  void raise_amax(std::uint32_t bits) const {
    const std::atomic_ref largest(*rows_.fusion_.amax);
    for (std::uint32_t old = largest; bits > old && !largest.compare_exchange_weak(old, bits);) {
    }
  }

 private:
  const FusedRows& rows_;
  const Fusion& fusion_;
  Index batch_, row_ = 0, col_;
  int count_;
  Real* values_ = nullptr;
  const Real* gates_ = nullptr;
  float row_scale_ = 1;
  std::array<Real, kMostCols> bias_;
  std::array<float, kMostCols> col_scales_;
};

FusedRows::FusedRows(const Machine& machine, const Problem& problem)
    : machine_(machine), p_(problem), fusion_(fusion_arguments(problem)) {}

template <class Real>
void FusedRows::finish_as(const Part& part, Real* sums, Real* right, Index stride) const {
  const Index up_offset = p_.fused().up_offset;
  const Steps all = fusion_.steps;
  Row<Real> last(*this, part, part.col + up_offset);
  if (up_offset != 0) {
    Row<Real> left(*this, part, part.col);
    for (Index i = 0; i < part.rows; ++i)
      left.take(all.of_left(), part.row + i, sums + i * stride, nullptr);
  }
  const Steps steps = up_offset != 0 ? all.of_right() : all;
  for (Index i = 0; i < part.rows; ++i) {
    last.take(steps, part.row + i, (up_offset != 0 ? right : sums) + i * stride, sums + i * stride);
    last.store(p_.d);
  }
}

void FusedRows::finish(const Part& part, void* sums, void* right, Index stride) const {
  const Type d = p_.d.type;
  if (d == Type::f64)
    return finish_as(part, static_cast<double*>(sums), static_cast<double*>(right), stride);
  if (d != Type::i32 && !is_complex(d)) {
    return finish_as(part, static_cast<float*>(sums), static_cast<float*>(right), stride);
  }
  // These have groups or a fixed order, but no steps.
  const auto at = [&](const Operand& x) {
    return matrix_of(matrix_at(x, part.batch, part.row, part.col));
  };
  machine_.isa[d].finish({part.rows,
                          part.cols,
                          {sums, stride, 1},
                          at(p_.c),
                          at(p_.d),
                          p_.alpha,
                          p_.beta,
                          1,
                          0,
                          p_.alpha_imag,
                          p_.beta_imag});
}

void FusedRows::add_scaled(const Part& part, Index k, const float* sums, float* total) const {
  std::array<float, kMostCols> of_cols;
  for (Index j = 0; j < part.cols; ++j)
    of_cols[j] = fusion_.b_scales.scale(part.batch, part.col + j, k);
  for (Index i = 0; i < part.rows; ++i, sums += part.cols, total += part.cols) {
    const float of_row = fusion_.a_scales.scale(part.batch, part.row + i, k);
    if (k == 0) std::fill_n(total, part.cols, 0.F);
    for (Index j = 0; j < part.cols; ++j) total[j] += of_row * of_cols[j] * sums[j];
  }
}

}  // namespace wavemm::cpu
