/** @file
 * A piece of a matrix, spread over the registers of a wave.
 */
#pragma once

#include "wavemm/wave/isa/select.hpp"
#include "wavemm/wave/schedulers.hpp"

namespace wavemm::wave {

// What a fragment is for.
struct matrix_a {};       ///< M x K.
struct matrix_b {};       ///< K x N.
struct accumulator {};    ///< M x N.
struct register_file {};  ///< M x N: a row for each slot and a column for each lane.

// The order of its elements in memory.
struct row_major {};
struct col_major {};

namespace detail {

template <class Layout>
using OtherLayout =
    Either<kSame<Layout, row_major>, col_major, Either<kSame<Layout, col_major>, row_major, void>>;

/// The scheduler of a shared fragment that was loaded in the other layout than it now has.
template <class Scheduler>
struct Relaid : Scheduler {};
template <class Scheduler>
inline constexpr bool kIsRelaid = false;
template <class Scheduler>
inline constexpr bool kIsRelaid<Relaid<Scheduler>> = true;

struct RegisterAtom : AtomShape<1, kWaveSize, kWaveSize, 1> {
  WAVEMM_HOST_DEVICE static constexpr coordinate at(int lane, int /*slot*/) { return {0, lane}; }
};

/// Neighbouring threads take neighbouring runs of a row, as wide as they can be.
template <class T, int kLength, int kThreads>
struct TeamAtom {
  static constexpr int kSlots = smaller(128 / kBits<T>, lowest_bit(kLength));
  static constexpr int kPerRow = smaller(lowest_bit(kLength / kSlots), lowest_bit(kThreads));
  static constexpr int kRows = kThreads / kPerRow, kCols = kPerRow * kSlots, kLanes = kThreads;

  WAVEMM_HOST_DEVICE static constexpr coordinate at(int thread, int slot) {
    return {thread / kPerRow, thread % kPerRow * kSlots + slot};
  }
};

template <class T, int kSide, int kLines, int K, bool kIsB>
WAVEMM_HOST_DEVICE constexpr auto operand_map() {
  using Family = FamilyFor<T>;
  // Where A and B are alike, so are their maps' types, and transposing moves nothing.
  using Atom = typename Family::template Operand<T, kSide, kIsB && !Family::kOneLinePerLane>;
  if constexpr (Family::kOneLinePerLane) {
    constexpr int kCount =
        smaller(ceil_div(128, Atom::kSlots * kBits<T>), lowest_bit(ceil_div(K, Atom::kCols)));
    return Map<Consecutive<Atom, kCount>, kLines, K, kIsB>{};
  } else {
    return Map<Atom, kLines, K, kIsB>{};
  }
}

template <class Use, int M, int N, int K, class T, class Layout, class Scheduler>
WAVEMM_HOST_DEVICE constexpr auto map_of() {
  constexpr int kSide = kSideFor<T, M, N>;
  if constexpr (kSame<Use, register_file>) {
    return Map<RegisterAtom, M, N>{};
  } else if constexpr (!kSame<Scheduler, fragment_scheduler::default_schedule>) {
    static_assert(!kSame<Layout, void>, "wavemm: a fragment that waves share needs a layout");
    constexpr int kRows = kSame<Use, matrix_b> ? K : M;
    constexpr int kCols = kSame<Use, matrix_a> ? K : N;
    constexpr bool kFlip = kSame<Layout, col_major> != kIsRelaid<Scheduler>;
    constexpr int kLength = kFlip ? kRows : kCols;
    using Atom = TeamAtom<T, kLength, Scheduler::kWaves * kWaveSize>;
    return Map<Atom, kFlip ? kCols : kRows, kLength, kFlip>{};
  } else if constexpr (kSame<Use, accumulator>) {
    return Map<Unit::Sums<kSame<T, double>, kSide>, M, N>{};
  } else {
    return operand_map<T, kSide, kSame<Use, matrix_a> ? M : N, K, kSame<Use, matrix_b>>();
  }
}

}  // namespace detail

/// One operand of an M x N x K product. Any sizes work: a fragment is as many instructions as cover
/// it. With Layout void, each load and store names the layout.
template <class Use, int M, int N, int K, class T, class Layout = void,
          class Scheduler = fragment_scheduler::default_schedule>
struct fragment {
  static_assert(detail::kOneOf<Use, matrix_a, matrix_b, accumulator, register_file>,
                "wavemm: a fragment is a matrix_a, a matrix_b or an accumulator");
  static_assert(M > 0 && N > 0 && K > 0, "wavemm: a fragment's sizes must be positive");
  static_assert(detail::kIsSmallFloat<T> ||
                    detail::kOneOf<T, float, double, tf32, int, i8, u8, i4, u4>,
                "wavemm: fragments cannot hold this type; see wavemm::wave::format_of");
  static_assert(detail::kOneOf<Layout, row_major, col_major, void>,
                "wavemm: a fragment's layout is row_major, col_major or void");

  using use_type = Use;
  using data_type = T;
  using element_type = storage_t<T>;
  using storage_element_type = element_type;
  using layout_type = Layout;
  using scheduler_type = Scheduler;
  using map_type = decltype(detail::map_of<Use, M, N, K, detail::Format<T>, Layout, Scheduler>());

  /// In this lane, padding and copies included. Only for 4-bit types do the two differ.
  static constexpr int num_elements = map_type::kSlots;
  static constexpr int num_storage_elements =
      detail::ceil_div(num_elements, detail::kIsNibble<T> ? 2 : 1);

  alignas(16) element_type x[num_storage_elements];

  WAVEMM_HOST_DEVICE static constexpr int height() { return map_type::kRows; }
  WAVEMM_HOST_DEVICE static constexpr int width() { return map_type::kCols; }
  WAVEMM_HOST_DEVICE static constexpr int blockDim() {
    return detail::kSame<Use, matrix_a> ? M : N;
  }
  WAVEMM_HOST_DEVICE static constexpr int kDim() {
    return detail::kOneOf<Use, matrix_a, matrix_b> ? K : M;
  }
  WAVEMM_HOST_DEVICE static constexpr int size() { return num_elements; }

  WAVEMM_DEVICE element_type& operator[](int i) { return x[i]; }
  WAVEMM_DEVICE const element_type& operator[](int i) const { return x[i]; }
  WAVEMM_DEVICE auto& operator*() { return x; }
  WAVEMM_DEVICE const auto& operator*() const { return x; }

  /// Element i, also of a 4-bit type.
  [[nodiscard]] WAVEMM_DEVICE value_t<T> get(int i) const { return detail::get<T>(x, i); }
  WAVEMM_DEVICE void set(int i, const value_t<T>& value) { detail::set<T>(x, i, value); }

  /// The row and column of this lane's element i. Those of padding are past height() or width().
  WAVEMM_DEVICE static coordinate position(int i) {
    return detail::sum(map_type::of_lane(member()), map_type::of_slot(i));
  }

  /// Whether element i is neither padding nor a copy of one in an earlier lane. Each element of the
  /// matrix is owned once.
  WAVEMM_DEVICE static bool owns(int i) {
    constexpr int kCopyBits = map_type::copy_bits();
    return takes_part() && (member() & kCopyBits) == 0 &&
           (!map_type::kPadded || detail::within(position(i), {height(), width()}));
  }

  /// Whether this wave holds any of the fragment.
  WAVEMM_DEVICE static bool takes_part() { return Scheduler::kWaves > 1 || Scheduler::rank() == 0; }

  /// This thread's place among those that hold it.
  WAVEMM_DEVICE static int member() { return Scheduler::rank() * kWaveSize + lane_index(); }
};

namespace detail {

template <class Fragment>
inline constexpr bool kIsShared =
    !kSame<typename Fragment::scheduler_type, fragment_scheduler::default_schedule>;

}  // namespace detail

template <class Use, int M, int N, int K, class T, class Layout, class Scheduler, class Value>
WAVEMM_DEVICE void fill_fragment(fragment<Use, M, N, K, T, Layout, Scheduler>& frag,
                                 const Value& value) {
  auto element = convert<value_t<T>>(value);
  if constexpr (detail::kIsNibble<T>) element = (element & 15) * 0x11;
  WAVEMM_UNROLL
  for (auto& slot : frag.x) slot = static_cast<storage_t<T>>(element);
}

}  // namespace wavemm::wave
