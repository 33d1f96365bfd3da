/** @file
 * The same matrix, or its transpose, as another kind of fragment. The whole wave makes each call.
 */
#pragma once

#include "wavemm/wave/fragment.hpp"

namespace wavemm::wave {
namespace detail {

/// Takes each element from where map From has it to where map To wants it.
template <class From, class To>
class Rearrangement {
 public:
  template <class Target, class Source>
  WAVEMM_DEVICE static Target of(const Source& source) {
    using Value = value_t<typename Target::data_type>;
    Target target{};
    WAVEMM_UNROLL
    for (int slot = 0; slot < To::kSlots; ++slot) {
      if constexpr (kSame<From, To>) {
        target.set(slot, convert<Value>(source.get(slot)));
      } else {
        target.set(slot, fetch<typename Target::data_type>(source, To::of_slot(slot)));
      }
    }
    return target;
  }

 private:
  /// The bits of a receiving lane that decide which slot it needs.
  WAVEMM_HOST_DEVICE static constexpr int slot_bits() {
    int mask = 0;
    for (int bit = 1; bit < kWaveSize; bit *= 2) {
      const coordinate step = To::of_lane(bit);
      mask |= !equal(step, {0, 0}) && From::holder_of(step).lane == 0 ? bit : 0;
    }
    return mask;
  }

  /// Whether each lane already holds all that it needs.
  WAVEMM_HOST_DEVICE static constexpr bool stays() {
    for (int bit = 1; bit < kWaveSize; bit *= 2) {
      const coordinate step = From::of_lane(bit);
      if (!equal(step, {0, 0}) && !equal(step, To::of_lane(bit))) return false;
    }
    return true;
  }

  /// Registers cannot be indexed at run time, so this tries each slot that some lane needs.
  template <class T, class Source>
  WAVEMM_DEVICE static value_t<T> fetch(const Source& source, coordinate of_slot) {
    constexpr int kSlotBits = slot_bits(), kChoices = 1 << count_bits(kSlotBits);
    const int lane = lane_index();
    value_t<T> result = zero<T>();
    WAVEMM_UNROLL
    for (int choice = 0; choice < kChoices; ++choice) {
      const coordinate first = sum(To::of_lane(deposit<kSlotBits>(choice)), of_slot);
      if (!within(first, {From::kRows, From::kCols})) continue;
      auto value = convert<value_t<T>>(source.get(From::holder_of(first).slot));
      if constexpr (!stays()) {
        value = shuffle(value, From::holder_of(sum(To::of_lane(lane), of_slot)).lane);
      }
      if ((lane & kSlotBits) == deposit<kSlotBits>(choice)) result = value;
    }
    return result;
  }
};

template <class Target, class From, class Source>
WAVEMM_DEVICE Target rearranged(const Source& source) {
  using To = typename Target::map_type;
  static_assert(From::kRows == To::kRows && From::kCols == To::kCols,
                "wavemm: the two fragments must have the same height and width");
  static_assert(kSame<From, To> || (!kIsShared<Source> && !kIsShared<Target>),
                "wavemm: elements cannot move between waves; pass them through shared memory");
  if constexpr (kSame<From, To> && kSame<typename Source::data_type, typename Target::data_type>) {
    return bit_cast<Target>(source);
  } else {
    return Rearrangement<From, To>::template of<Target>(source);
  }
}

template <class Scheduler>
struct OtherWay {
  using type =
      Either<kSame<Scheduler, fragment_scheduler::default_schedule>, Scheduler, Relaid<Scheduler>>;
};
template <class Scheduler>
struct OtherWay<Relaid<Scheduler>> {
  using type = Scheduler;
};

template <class Fragment>
struct Variants;
template <class Use, int M, int N, int K, class T, class Layout, class Scheduler>
struct Variants<fragment<Use, M, N, K, T, Layout, Scheduler>> {
  static constexpr coordinate kProduct{M, N};
  using OtherUse =
      Either<kSame<Use, matrix_a>, matrix_b, Either<kSame<Use, matrix_b>, matrix_a, Use>>;
  using Transposed = fragment<OtherUse, N, M, K, T, OtherLayout<Layout>, Scheduler>;
  template <class New>
  using InLayout =
      fragment<Use, M, N, K, T, New,
               Either<kSame<New, Layout>, Scheduler, typename OtherWay<Scheduler>::type>>;
};

}  // namespace detail

template <class Fragment>
using apply_transpose_t = typename detail::Variants<Fragment>::Transposed;

template <class Fragment, class Layout>
using apply_data_layout_t = typename detail::Variants<Fragment>::template InLayout<Layout>;

template <class Fragment>
using apply_register_file_t = fragment<register_file, Fragment::num_elements, kWaveSize, 1,
                                       typename Fragment::data_type, row_major>;

/// A row-major A becomes a column-major B, and so on, at no cost. So
/// `mma_sync(t, apply_transpose(b), apply_transpose(a), t)` sums the transpose of a product.
/// Transposing an accumulator moves elements between lanes.
template <class Fragment>
WAVEMM_DEVICE apply_transpose_t<Fragment> apply_transpose(const Fragment& frag) {
  return detail::rearranged<apply_transpose_t<Fragment>, typename Fragment::map_type::Transposed>(
      frag);
}

/// The same matrix, to be stored in another layout. No element moves.
template <class Layout, class Fragment>
WAVEMM_DEVICE apply_data_layout_t<Fragment, Layout> apply_data_layout(const Fragment& frag) {
  return detail::bit_cast<apply_data_layout_t<Fragment, Layout>>(frag);
}

/// The same matrix as a fragment of another use or type, such as an accumulator as the next
/// product's operand. Elements are converted as by convert().
template <class Target, class Fragment>
WAVEMM_DEVICE Target apply_fragment(const Fragment& frag) {
  return detail::rearranged<Target, typename Fragment::map_type>(frag);
}

/// The wave's registers as a matrix, which a row-major store writes without gaps or conflicts.
template <class Fragment>
WAVEMM_DEVICE apply_register_file_t<Fragment> to_register_file(const Fragment& frag) {
  return detail::bit_cast<apply_register_file_t<Fragment>>(frag);
}

template <class Target>
WAVEMM_DEVICE Target from_register_file(const apply_register_file_t<Target>& registers) {
  return detail::bit_cast<Target>(registers);
}

}  // namespace wavemm::wave
