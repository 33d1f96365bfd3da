// A worker's share of one tile: a thread's by plain multiply-adds, or a wave's on the matrix unit.
//
// Each has kDepth, the k that add() takes at a time; origin(), where a lane's first sum is in the
// tile; and each(), which calls `visit(a constant place from there, sum)` for each of its sums.
#pragma once

#include "kernels/small/block.cuh"

namespace wavemm::kernels::small {

using wave::coordinate;
using wave::detail::lowest_bit;

/// A thread's lines of A or B. Neighbouring threads take neighbouring runs of lines, as long as one
/// read gives, so that they do not meet in a bank.
template <class Side, int kDepth>
struct ThreadLines {
  using Element = typename Side::Element;
  static constexpr int kCount = Side::kShare;
  static constexpr int kRun = Side::kDenseK || Side::kStages == 0
                                  ? 1
                                  : smaller<int>(lowest_bit(kCount), 16 / sizeof(Element));

  WAVEMM_DEVICE static constexpr int line(int place, int i) {
    return (place + i / kRun * (Side::kLines / kCount)) * kRun + i % kRun;
  }

  WAVEMM_DEVICE ThreadLines(u32 stage, int matrix, int place, int first_k) {
    const char* first = Side::stage(stage) + Side::bytes_to(matrix, line(place, 0), first_k);
    constexpr int kAlongK = Side::kDenseK ? kDepth : 1;
    WAVEMM_UNROLL
    for (int k = 0; k < kDepth; k += kAlongK) {
      WAVEMM_UNROLL
      for (int i = 0; i < kCount; i += kRun) {
        Run<Element, kRun * kAlongK> run;
        run.load(reinterpret_cast<const Element*>(first + Side::bytes_to(0, line(0, i), k)));
        WAVEMM_UNROLL
        for (int j = 0; j < kRun * kAlongK; ++j) {
          values[i + j / kAlongK][k + j % kAlongK] = Side::factor(run.elements[j]);
        }
      }
    }
  }

  sum_t<Element> values[kCount][kDepth];
};

template <class Config>
class ThreadShare {
  using Input = typename Config::Input;
  using Sum = sum_t<Input>;
  static constexpr int kRows = Config::kShareM, kCols = Config::kShareN;

 public:
  static constexpr int kDepth = smaller<int>(16 / sizeof(Sum), lowest_bit(Config::kTileK));

  /// Whether a worker at that place among the shares has no part of the region.
  WAVEMM_DEVICE static bool misses(const Region& /*region*/, coordinate /*place*/) { return false; }

  WAVEMM_DEVICE void add(u32 stage, int matrix, coordinate place, int first_k) {
    const LinesA a(stage, matrix, place.row, first_k);
    const LinesB b(stage, matrix, place.col, first_k);
    add(a.values, b.values);
  }

  template <int kCount>
  WAVEMM_DEVICE void add(const Sum (&a)[kRows][kCount], const Sum (&b)[kCols][kCount]) {
    WAVEMM_UNROLL
    for (int k = 0; k < kCount; ++k) {
      WAVEMM_UNROLL
      for (int i = 0; i < kRows * kCols; ++i) {
        sums_[i] = plus_product(sums_[i], a[i / kCols][k], b[i % kCols][k]);
      }
    }
  }

  WAVEMM_DEVICE static coordinate origin(coordinate place) {
    return {LinesA::line(place.row, 0), LinesB::line(place.col, 0)};
  }

  template <class Visit>
  WAVEMM_DEVICE void each(Visit visit) {
    WAVEMM_UNROLL
    for (int i = 0; i < kRows * kCols; ++i) {
      visit(coordinate{LinesA::line(0, i / kCols), LinesB::line(0, i % kCols)}, sums_[i]);
    }
  }

 private:
  using LinesA = ThreadLines<Side<Config, false>, kDepth>;
  using LinesB = ThreadLines<Side<Config, true>, kDepth>;

  Sum sums_[kRows * kCols] = {};
};

/// A view of a stage for the fragment API's loads.
template <class Side, bool kIsB>
struct StageView {
  static constexpr bool kIsRowMajor = Side::kDenseK != kIsB;

  const char* first;

  [[nodiscard]] WAVEMM_DEVICE auto* address(coordinate of_lane, coordinate of_slot) const {
    return reinterpret_cast<const typename Side::Element*>(first + bytes_to(of_lane) +
                                                           bytes_to(of_slot));
  }
  WAVEMM_DEVICE static constexpr bool aligned_to(int /*bits*/) { return true; }
  WAVEMM_DEVICE static constexpr bool in_shared_memory() { return true; }

 private:
  WAVEMM_DEVICE static constexpr int bytes_to(coordinate at) {
    return Side::bytes_to(0, kIsB ? at.col : at.row, kIsB ? at.row : at.col);
  }
};

/// A complex product is four real ones.
template <class Config>
class WaveShare {
  using Input = part_t<typename Config::Input>;
  static constexpr bool kComplex = kIsComplex<typename Config::Input>;
  static constexpr int kRows = Config::kShareM, kCols = Config::kShareN;

  template <class Use, int kK, class T>
  using Fragment = wave::fragment<Use, kRows, kCols, kK, T>;

 public:
  static constexpr int kDepth =
      smaller(Fragment<wave::matrix_a, Config::kTileK, Input>::map_type::Atom::kCols,
              lowest_bit(Config::kTileK));

  WAVEMM_DEVICE WaveShare() {
    for (Sums& sums : sums_) wave::fill_fragment(sums, 0);
  }

  WAVEMM_DEVICE static bool misses(const Region& region, coordinate place) {
    return place.row * kRows >= region.rows || place.col * kCols >= region.cols;
  }

  WAVEMM_DEVICE void add(u32 stage, int matrix, coordinate place, int first_k) {
    auto a = load<false>(stage, matrix, place.row * kRows, first_k);
    const auto b = load<true>(stage, matrix, place.col * kCols, first_k);
    if constexpr (kComplex) {
      auto& [real, imag] = sums_;
      wave::mma_sync(real, a.real, b.real, real);
      wave::mma_sync(imag, a.real, b.imag, imag);
      wave::mma_sync(imag, a.imag, b.real, imag);
      WAVEMM_UNROLL
      for (auto& part : a.imag.x) part = -part;
      wave::mma_sync(real, a.imag, b.imag, real);
    } else {
      wave::mma_sync(sums_[0], a, b, sums_[0]);
    }
  }

  WAVEMM_DEVICE static coordinate origin(coordinate place) {
    return wave::detail::sum({place.row * kRows, place.col * kCols}, Sums::position(0));
  }

  template <class Visit>
  WAVEMM_DEVICE void each(Visit visit) {
    WAVEMM_UNROLL
    for (int i = 0; i < Sums::num_elements; ++i) {
      if constexpr (kComplex) {
        Complex<Input> sum{sums_[0].x[i], sums_[1].x[i]};
        visit(Sums::map_type::of_slot(i), sum);
      } else {
        visit(Sums::map_type::of_slot(i), sums_[0].x[i]);
      }
    }
  }

 private:
  using Sums = Fragment<wave::accumulator, 1, sum_t<Input>>;

  template <bool kIsB>
  WAVEMM_DEVICE static auto load(u32 stage, int matrix, int line, int k) {
    using Operand = Side<Config, kIsB>;
    using Element = typename Operand::Element;
    using View = StageView<Operand, kIsB>;
    using Part = Fragment<Either<kIsB, wave::matrix_b, wave::matrix_a>, kDepth, part_t<Element>>;
    const View view{Operand::stage(stage) + Operand::bytes_to(matrix, line, k)};
    if constexpr (kComplex) {
      Complex<Part> parts;
      WAVEMM_UNROLL
      for (int i = 0; i < Part::num_elements; ++i) {
        Run<Element, 1> run;
        run.load(view.address(Part::position(0), Part::map_type::of_slot(i)));
        const Element factor = Operand::factor(run.elements[0]);
        parts.real.x[i] = factor.real;
        parts.imag.x[i] = factor.imag;
      }
      return parts;
    } else {
      Part part;
      wave::detail::Transfer<Part, View>(view, {Part::height(), Part::width()}).load(part);
      return part;
    }
  }

  Sums sums_[kComplex ? 2 : 1];
};

}  // namespace wavemm::kernels::small
