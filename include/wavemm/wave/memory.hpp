/** @file
 * Loading and storing fragments, in global or shared memory. The whole wave makes each call, with
 * the same arguments.
 *
 * Any pointer to an element and any leading dimension work. Accesses are widest where both are
 * multiples of 16 bytes.
 */
#pragma once

#include "wavemm/wave/fragment.hpp"

namespace wavemm::wave {

enum layout_t : unsigned char { mem_row_major, mem_col_major };

/// How many rows and columns exist from a load's or store's first element on. Either may exceed the
/// fragment's, or be negative. Outside them, a load gives zeros and a store writes nothing.
struct bounds {
  template <class Rows, class Cols>
  WAVEMM_HOST_DEVICE constexpr bounds(Rows row_count, Cols col_count)
      : rows(as_signed(row_count)), cols(as_signed(col_count)) {}

  long long rows, cols;

 private:
  /// `m - row` is unsigned if either is, and past the edge it must not become a huge count.
  template <class Count>
  WAVEMM_HOST_DEVICE static constexpr long long as_signed(Count count) {
    return static_cast<detail::Either<detail::kSame<Count, unsigned>, int, long long>>(count);
  }
};

namespace detail {

/// A matrix in memory. Another view provides the same members, and may then be swizzled.
template <class T, class Storage, bool kRowMajor>
struct DenseView {
  static constexpr bool kIsRowMajor = kRowMajor;

  Storage* data;
  i64 ld;

  /// Of the element at the sum of two places, of which the second is a constant.
  [[nodiscard]] WAVEMM_DEVICE Storage* address(coordinate of_lane, coordinate of_slot) const {
    return address_of<T>(data, index_of(of_lane) + index_of(of_slot));
  }
  [[nodiscard]] WAVEMM_DEVICE bool aligned_to(int bits) const {
    return ((reinterpret_cast<u64>(data) * 8 | static_cast<u64>(ld) * kBits<T>)&(bits - 1)) == 0;
  }
#ifdef WAVEMM_LOADS_BLOCKS
  [[nodiscard]] WAVEMM_DEVICE bool in_shared_memory() const { return __isShared(data) != 0; }
#endif

  [[nodiscard]] WAVEMM_DEVICE i64 index_of(coordinate at) const {
    return kRowMajor ? at.row * ld + at.col : at.col * ld + at.row;
  }
};

/// Moves a fragment to or from a view.
template <class Fragment, class View>
class Transfer {
  using T = typename Fragment::data_type;
  using FragmentMap = typename Fragment::map_type;
  static constexpr bool kRowMajor = View::kIsRowMajor;
  static constexpr int kRun = FragmentMap::run_along({!kRowMajor, kRowMajor}, 128 / kBits<T>);
  static constexpr int kRunBits = kRun * kBits<T>;
  using Run = Raw<ceil_div(kRunBits, 8)>;

 public:
  WAVEMM_DEVICE Transfer(const View& view, bounds limit)
      : view_(view),
        size_{clamped(limit.rows, FragmentMap::kRows), clamped(limit.cols, FragmentMap::kCols)},
        first_(FragmentMap::of_lane(Fragment::member())),
        // Not from size_: for sm_90, CUDA 13.0 miscompiles the test of a clamped value for
        // equality.
        whole_(!FragmentMap::kPadded && limit.rows >= FragmentMap::kRows &&
               limit.cols >= FragmentMap::kCols) {}

  WAVEMM_DEVICE void load(Fragment& frag) const {
    if (!Fragment::takes_part() || load_by_blocks(frag)) return;
    if (goes_by_runs()) {
      WAVEMM_UNROLL
      for (int i = 0; i < Fragment::num_elements; i += kRun) {
        write(address_of<T>(frag.x, i), has_run(i) ? load_aligned<Run>(address(i)) : Run{});
      }
    } else {
      Fragment gathered{};
      WAVEMM_UNROLL
      for (int i = 0; i < Fragment::num_elements; ++i) {
        if (inside(i)) gathered.set(i, get<T>(address(i), half_of_byte(i)));
      }
      frag = gathered;
    }
  }

  WAVEMM_DEVICE void store(const Fragment& frag) const {
    static_assert(kRunBits >= 8,
                  "wavemm: 4-bit fragments are stored only in the layout of their runs: A "
                  "row_major, B col_major");
    constexpr int kCopyBits = FragmentMap::copy_bits();
    if (!Fragment::takes_part() || (Fragment::member() & kCopyBits) != 0) return;
    if (goes_by_runs()) {
      WAVEMM_UNROLL
      for (int i = 0; i < Fragment::num_elements; i += kRun) {
        if (has_run(i)) store_aligned(address(i), read<Run>(address_of<T>(frag.x, i)));
      }
    } else {
      WAVEMM_UNROLL
      for (int i = 0; i < Fragment::num_elements; ++i) {
        if (inside(i)) set<T>(address(i), half_of_byte(i), frag.get(i));
      }
    }
  }

 private:
  WAVEMM_DEVICE static int clamped(i64 count, int most) {
    return count < 0 ? 0 : static_cast<int>(smaller<i64>(count, most));
  }

  [[nodiscard]] WAVEMM_DEVICE auto* address(int slot) const {
    return view_.address(first_, FragmentMap::of_slot(slot));
  }
  [[nodiscard]] WAVEMM_DEVICE i64 half_of_byte([[maybe_unused]] int slot) const {
    if constexpr (kIsNibble<T>) return view_.index_of(sum(first_, FragmentMap::of_slot(slot))) & 1;
    return 0;
  }
  [[nodiscard]] WAVEMM_DEVICE bool inside(int slot) const {
    return within(sum(first_, FragmentMap::of_slot(slot)), size_);
  }
  [[nodiscard]] WAVEMM_DEVICE bool goes_by_runs() const {
    const bool uncut =
        FragmentMap::kPadded ? (kRowMajor ? size_.col : size_.row) % kRun == 0 : whole_;
    return kRunBits >= 8 && uncut && (kRun == 1 || view_.aligned_to(kRunBits));
  }
  [[nodiscard]] WAVEMM_DEVICE bool has_run(int slot) const {
    return !FragmentMap::kPadded || inside(slot);
  }

  /// NVIDIA loads an operand's atom from shared memory in one instruction, and can transpose 16-bit
  /// elements on the way.
  WAVEMM_DEVICE bool load_by_blocks([[maybe_unused]] Fragment& frag) const {
#ifdef WAVEMM_LOADS_BLOCKS
    using Use = typename Fragment::use_type;
    constexpr bool kDenseK = kRowMajor == kSame<Use, matrix_a>;
    if constexpr (kOneOf<Use, matrix_a, matrix_b> && kOnMatrixUnit<T> && kBits<T> <= 32 &&
                  !kIsShared<Fragment> && (kDenseK || kBits<T> == 16)) {
      if (whole_ && view_.aligned_to(128) && view_.in_shared_memory()) {
        constexpr int kPerWord = 32 / kBits<T>;
        const int lane = lane_index();
        const coordinate row = sum(FragmentMap::of_slot(lane / 8 * kPerWord),
                                   {kRowMajor ? lane % 8 : 0, kRowMajor ? 0 : lane % 8});
        WAVEMM_UNROLL
        for (int i = 0; i < Fragment::num_elements; i += 4 * kPerWord) {
          write(frag.x + i, load_blocks<!kDenseK>(view_.address(row, FragmentMap::of_slot(i))));
        }
        return true;
      }
    }
#endif
    return false;
  }

  const View& view_;
  coordinate size_, first_;
  bool whole_;
};

inline constexpr i64 kUnbounded = 1LL << 40;

template <class Layout, class Fragment>
WAVEMM_DEVICE void load_as(Fragment& frag, const typename Fragment::element_type* data, i64 ld,
                           bounds limit) {
  static_assert(!kSame<Layout, void>,
                "wavemm: the fragment has no layout, so pass mem_row_major or mem_col_major");
  using View = DenseView<typename Fragment::data_type, const typename Fragment::element_type,
                         kSame<Layout, row_major>>;
  Transfer<Fragment, View>({data, ld}, limit).load(frag);
}

template <class Layout, class Fragment>
WAVEMM_DEVICE void store_as(typename Fragment::element_type* data, const Fragment& frag, i64 ld,
                            bounds limit) {
  static_assert(!kSame<Layout, void>,
                "wavemm: the fragment has no layout, so pass mem_row_major or mem_col_major");
  using View = DenseView<typename Fragment::data_type, typename Fragment::element_type,
                         kSame<Layout, row_major>>;
  // So that one wave can pass a fragment through memory without a barrier of its own.
  synchronize_wave();
  Transfer<Fragment, View>({data, ld}, limit).store(frag);
  synchronize_wave();
}

}  // namespace detail

/// Loads in the fragment's own layout. `ld` counts elements between rows, or between columns.
template <class Fragment>
WAVEMM_DEVICE void load_matrix_sync(Fragment& frag, const typename Fragment::element_type* data,
                                    long long ld,
                                    bounds limit = {detail::kUnbounded, detail::kUnbounded}) {
  detail::load_as<typename Fragment::layout_type>(frag, data, ld, limit);
}

template <class Fragment>
WAVEMM_DEVICE void load_matrix_sync(Fragment& frag, const typename Fragment::element_type* data,
                                    long long ld, layout_t layout,
                                    bounds limit = {detail::kUnbounded, detail::kUnbounded}) {
  if (layout == mem_row_major) {
    detail::load_as<row_major>(frag, data, ld, limit);
  } else {
    detail::load_as<col_major>(frag, data, ld, limit);
  }
}

/// Stores in the fragment's own layout. For a 4-bit type, `ld` must be even.
template <class Fragment>
WAVEMM_DEVICE void store_matrix_sync(typename Fragment::element_type* data, const Fragment& frag,
                                     long long ld,
                                     bounds limit = {detail::kUnbounded, detail::kUnbounded}) {
  detail::store_as<typename Fragment::layout_type>(data, frag, ld, limit);
}

template <class Fragment>
WAVEMM_DEVICE void store_matrix_sync(typename Fragment::element_type* data, const Fragment& frag,
                                     long long ld, layout_t layout,
                                     bounds limit = {detail::kUnbounded, detail::kUnbounded}) {
  if (layout == mem_row_major) {
    detail::store_as<row_major>(data, frag, ld, limit);
  } else {
    detail::store_as<col_major>(data, frag, ld, limit);
  }
}

}  // namespace wavemm::wave
