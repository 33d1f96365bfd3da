/** @file
 * Multiplying fragments.
 */
#pragma once

#include "wavemm/wave/transforms.hpp"

namespace wavemm::wave {

/// As the last argument of mma_sync(), makes integer sums stop at the limits of int, not wrap.
struct clamp_sums {};

namespace detail {

template <class A, class B, class Sum, bool kClamp>
WAVEMM_HOST_DEVICE constexpr bool check_types() {
  constexpr bool kKnown = kCanMultiply<A>;
  constexpr bool kSums = kSame<Sum, sum_t<A>> || (kIsHalf<A> && kSame<Sum, A>);
  static_assert(kMix<A, B>,
                "wavemm: A and B must have one type, or be integers or 8-bit floats of one kind");
  static_assert(!kSame<A, int>, "wavemm: int is a type for accumulators, not for A and B");
  static_assert(kSums,
                "wavemm: sums are int for integers, double for double and else float; "
                "f16 and bf16 may also be summed in their own type");
  static_assert(kKnown || !kIsFnuz<A>, "wavemm: only gfx942 multiplies the FNUZ 8-bit floats");
  static_assert(kKnown || !kIsOcp<A>,
                "wavemm: e4m3 and e5m2 need RDNA4, gfx950 or sm_89; gfx942 takes e4m3_fnuz and "
                "e5m2_fnuz, whose bits have other values");
  static_assert(kKnown || !kSame<A, tf32>, "wavemm: tf32 needs gfx942 or NVIDIA; use float");
  static_assert(kKnown || !kIsNibble<A>, "wavemm: 4-bit integers need RDNA3 or RDNA4");
  static_assert(!kIsByte<A> || (kKnown && kCanMultiply<B>),
                "wavemm: CDNA multiplies only signed 8-bit integers");
  static_assert(!kClamp || (kSame<Sum, int> && FamilyFor<A>::kClamps),
                "wavemm: only integer sums clamp, and not on CDNA");
  return kMix<A, B> && kSums && kKnown && kCanMultiply<B>;
}

/// Whatever was done to the padding along k, it must add nothing.
template <class Operand>
WAVEMM_DEVICE Operand without_padding(Operand operand) {
  if constexpr (Operand::kDim() % Operand::map_type::Atom::kCols != 0) {
    WAVEMM_UNROLL
    for (int i = 0; i < Operand::num_elements; ++i) {
      if (!within(Operand::position(i), {Operand::height(), Operand::width()})) {
        operand.set(i, zero<typename Operand::data_type>());
      }
    }
  }
  return operand;
}

template <bool kClamp, int M, int N, class Sums, class FragmentA, class FragmentB>
WAVEMM_DEVICE void add_product(Sums& sums, const FragmentA& a, const FragmentB& b) {
  using A = Format<typename FragmentA::data_type>;
  using B = Format<typename FragmentB::data_type>;
  using Sum = Format<typename Sums::data_type>;
  using Family = FamilyFor<A>;
  if constexpr (kIsHalf<Sum> && !Family::template kSumsIn<Sum>) {
    auto wide = apply_fragment<fragment<accumulator, M, N, 1, float>>(sums);
    add_product<kClamp, M, N>(wide, a, b);
    sums = apply_fragment<Sums>(wide);
  } else {
    constexpr int kSide = kSideFor<A, M, N>;
    constexpr int kDown = ceil_div(M, kSide), kAcross = ceil_div(N, kSide);
    constexpr int kSlotsA = Family::template Operand<A, kSide, false>::kSlots;
    constexpr int kSlotsB = Family::template Operand<B, kSide, true>::kSlots;
    constexpr int kDeep = FragmentA::num_elements / kDown / kSlotsA;
    constexpr int kSlotsOfSums = Sums::map_type::Atom::kSlots, kPieces = Family::kPieces;
    // k is the outer loop, so that an instruction seldom waits for the one before it. Rows are the
    // inner one, down and back up, since NVIDIA can keep B from one instruction to the next.
    WAVEMM_UNROLL
    for (int k = 0; k < kDeep; ++k) {
      WAVEMM_UNROLL
      for (int i = 0; i < kAcross * kPieces * kDown; ++i) {
        const int sweep = i / kDown, piece = sweep % kPieces, col = sweep / kPieces;
        const int row = sweep % 2 == 0 ? i % kDown : kDown - 1 - i % kDown;
        Family::template issue<A, B, Sum, kSide, kClamp>(
            sums.x + (row * kAcross + col) * kSlotsOfSums + piece * kSlotsOfSums / kPieces,
            address_of<A>(a.x, (row * kDeep + k) * kSlotsA),
            address_of<B>(b.x, (col * kDeep + k) * kSlotsB + piece * kSlotsB / kPieces));
      }
    }
  }
}

template <class D, class A, class B, class C>
WAVEMM_HOST_DEVICE constexpr bool check_fragments() {
  constexpr bool kInOrder =
      kSame<typename A::use_type, matrix_a> && kSame<typename B::use_type, matrix_b> &&
      kSame<typename C::use_type, accumulator> && kSame<typename D::use_type, accumulator>;
  constexpr bool kAlone = !kIsShared<A> && !kIsShared<B> && !kIsShared<C> && !kIsShared<D>;
  constexpr coordinate kSize = Variants<A>::kProduct;
  constexpr bool kAlike = equal(Variants<B>::kProduct, kSize) &&
                          equal(Variants<C>::kProduct, kSize) &&
                          equal(Variants<D>::kProduct, kSize) && A::width() == B::height();
  static_assert(kInOrder,
                "wavemm: mma_sync takes an accumulator, a matrix_a, a matrix_b and an accumulator");
  static_assert(kAlone,
                "wavemm: fragments that waves share cannot be multiplied; store them in shared "
                "memory, and load them again with no scheduler");
  static_assert(!kInOrder || kAlike,
                "wavemm: all four fragments must have the same M and N, and A and B the same K");
  return kInOrder && kAlone && kAlike;
}

}  // namespace detail

/// d = a * b + c, by the whole wave. c may be d, and the four layouts are free. If only one of c
/// and d has 16 bits, the sums are in the other's type.
template <class D, class A, class B, class C, class... Clamp>
WAVEMM_DEVICE void mma_sync(D& d, const A& a, const B& b, const C& c, Clamp... /*clamp*/) {
  using namespace detail;
  static_assert((kSame<Clamp, clamp_sums> && ...), "wavemm: the fifth argument is clamp_sums{}");
  constexpr bool kClamp = sizeof...(Clamp) > 0;
  using Sums = Either<kIsHalf<typename C::data_type>, D, C>;
  if constexpr (check_fragments<D, A, B, C>() &&
                check_types<Format<typename A::data_type>, Format<typename B::data_type>,
                            Format<typename Sums::data_type>, kClamp>()) {
    auto sums = apply_fragment<Sums>(c);
    add_product<kClamp, D::height(), D::width()>(sums, without_padding(a), without_padding(b));
    d = apply_fragment<D>(sums);
  }
}

}  // namespace wavemm::wave
