// Reads A or B by elements, whatever its type and strides.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/numbers.cuh"

namespace wavemm::kernels {

/// The operand's rows are its lines, and its columns are k.
///
/// A complex product is a real one with twice the k and twice the n: each number of A is the row
/// (re, im), and each of B the block (re, im; -im, re). Conjugating either changes only B's signs.
///
/// Integers that will be multiplied as a float `Input` are weights, and are read as that.
template <class Given, class Input, bool kIsB>
class Reader {
  using Part = part_t<Given>;
  static constexpr bool kWeights = kOneOf<Given, i4, i8, u8> && kOneOf<Input, f16, bf16>;

 public:
  using Value = Either<kWeights, Input, wave::value_t<Part>>;
  static constexpr bool kBlocks = kIsComplex<Given> && kIsB;

  /// Places count from `first_line` and `first_k`. For a complex B both are even, and for A k is.
  WAVEMM_DEVICE Reader(const Factor& factor, i64 batch, i64 first_line = 0, i64 first_k = 0)
      : factor_(factor),
        base_(static_cast<const storage_t<Part>*>(factor.base(batch))),
        start_(factor.start(batch) + to_line(first_line) + to_k(first_k)),
        batch_(batch),
        first_line_(first_line),
        first_k_(first_k) {}

  [[nodiscard]] WAVEMM_DEVICE Value at(i64 line, i64 k) const {
    if constexpr (kBlocks) {
      const auto in_block = static_cast<u32>((line & 1) << 1 | (k & 1));
      const Value part = base_[start_ + to_line(line) + to_k(k ^ (line & 1))];
      return (factor_.negated >> in_block & 1) != 0 ? -part : part;
    } else if constexpr (kWeights) {
      return scaling(line, k)(wave::detail::get<Part>(base_, start_ + to_line(line) + to_k(k)));
    } else {
      return wave::detail::get<Part>(base_, start_ + to_line(line) + to_k(k));
    }
  }

  /// Whether a line can be Values that lie side by side, and whether it is.
  static constexpr bool kMayBeDense = !kSame<Given, i4> && !kBlocks && !kWeights;
  [[nodiscard]] WAVEMM_DEVICE bool dense() const { return factor_.col_stride == 1; }
  /// For a dense line.
  [[nodiscard]] WAVEMM_DEVICE const Value* address(i64 line, i64 k) const {
    return base_ + (start_ + line * factor_.row_stride + k);
  }

  /// Reads the first weights in one load, if they lie in one and share a scale.
  template <int kCount>
  WAVEMM_DEVICE bool read_weights(Run<Value, kCount>& values) const {
    if constexpr (kWeights) {
      using Integers = Raw<kCount * wave::detail::kBits<Part> / 8>;
      const auto* first = wave::detail::address_of<Part>(base_, start_);
      const Divisor& depth = factor_.weights.scales.depth;
      if (!dense() || (kSame<Part, i4> && (start_ & 1) != 0) ||
          reinterpret_cast<u64>(first) % sizeof(Integers) != 0 ||
          depth.divide(static_cast<u32>(first_k_)).remainder + kCount > depth.value) {
        return false;
      }
      storage_t<Part> integers[sizeof(Integers)];
      wave::detail::write(integers, load_aligned<Integers>(first));
      const Scaling scaled = scaling(0, 0);
      WAVEMM_UNROLL
      for (int i = 0; i < kCount; ++i)
        values.elements[i] = scaled(wave::detail::get<Part>(integers, i));
    }
    return kWeights;
  }

 private:
  struct Scaling {
    int zero;
    f32 scale;

    WAVEMM_DEVICE Value operator()(int integer) const {
      return convert<Value>(static_cast<f32>(integer - zero) * scale);
    }
  };

  [[nodiscard]] WAVEMM_DEVICE Scaling scaling(i64 line, i64 k) const {
    const auto& [scales, zeros] = factor_.weights;
    const auto index = [&](const Blocks& of) {
      return of.index(batch_, first_line_ + line, first_k_ + k);
    };
    const auto* given = static_cast<const storage_t<Part>*>(zeros.values.data);
    const Value scale = static_cast<const Value*>(scales.values.data)[index(scales)];
    return {given == nullptr ? 0 : wave::detail::get<Part>(given, zeros.skipped + index(zeros)),
            convert<f32>(scale)};
  }

  [[nodiscard]] WAVEMM_DEVICE i64 to_line(i64 line) const {
    return (kBlocks ? line >> 1 : line) * factor_.row_stride;
  }
  [[nodiscard]] WAVEMM_DEVICE i64 to_k(i64 k) const {
    return kIsComplex<Given> ? factor_.to_part(k) : k * factor_.col_stride;
  }

  const Factor& factor_;
  const storage_t<Part>* base_;
  i64 start_;
  i64 batch_, first_line_, first_k_;  ///< For weights.
};

}  // namespace wavemm::kernels
