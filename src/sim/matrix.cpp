#include "sim/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

#include "sim/elements.hpp"
#include "sim/failure.hpp"
#include "sim/vectorised.hpp"

namespace wavemm::sim {
namespace {

void gather(const Wave& wave, const void* Request::* operand, int lanes, int lane_bytes,
            RawElements& registers) {
  const Request* requests = wave.lanes.data();
  with_constant<32, 16, 8, 4, 64>(lane_bytes, [=, &registers](auto bytes) {
    for (int lane = 0; lane < lanes; ++lane) {
      std::memcpy(&registers.u8[lane * bytes], requests[lane].*operand, bytes);
    }
  });
}

void scatter(const RawElements& registers, int lane_bytes, const Wave& wave) {
  with_constant<32, 16, 8, 4, 64>(lane_bytes, [&](auto bytes) {
    const std::uint8_t* from = registers.u8;
    for (const Request& request : wave.lanes) {
      std::memcpy(request.d, from, bytes);
      from += bytes;
    }
  });
}

template <class T>
void arrange(const T* __restrict values, const OperandLayout& layout, T* __restrict matrix) {
  const std::uint16_t* places = layout.places.data();
  const Size count = layout.places.size();
#pragma GCC unroll 8
  for (Size i = 0; i < count; ++i) matrix[places[i]] = values[i];
}

template <class T>
void collect(const T* __restrict matrix, const OperandLayout& layout, T* __restrict values) {
  const std::uint16_t* places = layout.places.data();
  const Size count = layout.places.size();
#pragma GCC unroll 8
  for (Size i = 0; i < count; ++i) values[i] = matrix[places[i]];
}

/// Adds the products to C in the order of k, with one rounding each.
template <class T>
[[gnu::always_inline]] inline void accumulate(const MatrixInstruction& instruction, const T* a,
                                              const T* b, T* c) {
  constexpr int kRows = 8;
  constexpr int kColumns = 32 / sizeof(T);
  const int n = instruction.n;
  const int depth = instruction.k;
  for (int row = 0; row < instruction.m; row += kRows) {
    for (int column = 0; column < n; column += kColumns) {
      T sums[kRows][kColumns];
      for (int i = 0; i < kRows; ++i) std::memcpy(sums[i], &c[(row + i) * n + column], 32);
      for (int k = 0; k < depth; ++k) {
#pragma GCC unroll 8
        for (int i = 0; i < kRows; ++i) {
#pragma omp simd
          for (int j = 0; j < kColumns; ++j) {
            sums[i][j] = std::fma(a[(row + i) * depth + k], b[k * n + column + j], sums[i][j]);
          }
        }
      }
      for (int i = 0; i < kRows; ++i) std::memcpy(&c[(row + i) * n + column], sums[i], 32);
    }
  }
}

void flush(float* values, Size count, float smallest) {
  for (Size i = 0; i < count; ++i) values[i] = flush_below(values[i], smallest);
}

/// The operands of one instruction. `c` becomes D.
struct Operands {
  RawElements a, b, c;
};

[[gnu::always_inline]] inline void multiply_doubles(const MatrixInstruction& instruction,
                                                    const MatrixLayout& layout,
                                                    Operands& operands) {
  alignas(64) double a[kMaxElements / 4], b[kMaxElements / 4], c[kMaxElements / 4];
  arrange(operands.a.f64, layout.a, a);
  arrange(operands.b.f64, layout.b, b);
  arrange(operands.c.f64, layout.c, c);
  accumulate(instruction, a, b, c);
  collect(c, layout.c, operands.c.f64);
}

void multiply(const MatrixInstruction& instruction, const MatrixLayout& layout, bool flushes,
              Operands& operands) {
  if (instruction.c == Element::f64) return multiply_doubles(instruction, layout, operands);

  alignas(64) float a[kMaxElements], b[kMaxElements], c[kMaxElements], values[kMaxElements];
  const auto load = [&](const RawElements& in, Element element, const OperandLayout& operand,
                        float* matrix) {
    const int count = static_cast<int>(operand.places.size());
    decode(in, element, count, values);
    if (flushes) flush(values, count, element == Element::f16 ? 0x1p-14F : 0x1p-126F);
    arrange(values, operand, matrix);
  };
  const int count = instruction.m * instruction.n;
  load(operands.a, instruction.a, layout.a, a);
  load(operands.b, instruction.b, layout.b, b);
  if (instruction.c == Element::i32) {
    std::fill_n(c, count, 0.0F);
  } else {
    load(operands.c, instruction.c, layout.c, c);
  }
  accumulate(instruction, a, b, c);
  collect(c, layout.c, values);
  if (flushes) flush(values, count, 0x1p-126F);

  RawElements& d = operands.c;
  if (instruction.c == Element::f32) {
    std::copy_n(values, count, d.f32);
  } else if (instruction.c == Element::f16) {
    for (int i = 0; i < count; ++i) d.u16[i] = to_f16(values[i]);
  } else if (instruction.c == Element::bf16) {
    for (int i = 0; i < count; ++i) d.u16[i] = to_bf16(values[i]);
  } else if ((instruction.flags & detail::kClamp) != 0) {
    using Limits = std::numeric_limits<std::int32_t>;
    for (int i = 0; i < count; ++i) {
      const auto sum =
          std::int64_t{static_cast<std::int32_t>(d.u32[i])} + static_cast<int>(values[i]);
      d.u32[i] = std::clamp<std::int64_t>(sum, Limits::min(), Limits::max());
    }
  } else {
    for (int i = 0; i < count; ++i) d.u32[i] += static_cast<int>(values[i]);
  }
}

/// RDNA3 wants all of an operand in every 16 lanes.
void check_copies(const Wave& wave, const RawElements& registers, int lane_bytes, char operand) {
  const Size copy_bytes = 16 * lane_bytes;
  const std::uint8_t* copies = registers.u8 + copy_bytes;
  const std::uint8_t* end = registers.u8 + wave.lanes.size() * lane_bytes;
  if (std::equal(copies, end, registers.u8)) return;
  const auto byte = std::mismatch(copies, end, registers.u8).first - registers.u8;
  const auto thread = wave.first_thread + byte / lane_bytes;
  fail(FaultKind::unequal_operands,
       "threads {} and {} differ in register {} of {} at the WMMA on line {}, and RDNA3 needs the "
       "same operands in every 16 lanes",
       thread - 16, thread, byte % lane_bytes / 4, operand, wave.lanes.front().line);
}

}  // namespace

void MatrixUnit::open(Target target) {
  if (std::memcmp(&target, &target_, sizeof(target)) != 0) layouts_.clear();
  target_ = target;
}

void MatrixUnit::execute(const MatrixInstruction& instruction, const Wave& wave) {
  if ((instruction.flags & detail::kBroadcast) != 0) {
    fail(FaultKind::unsupported,
         "the MFMA on line {} sets cbsz, abid or blgp, which are not simulated",
         wave.lanes.front().line);
  }
  const MatrixLayout& layout =
      layouts_.try_emplace(std::bit_cast<std::uint64_t>(instruction), target_, instruction)
          .first->second;
  const bool rdna3 = family_of(target_) == Family::rdna3;
  const bool flushes =
      target_.gfx == 0x90a && (instruction.a == Element::f16 || instruction.a == Element::bf16);

  Operands operands;
  const auto compute = [&] {
    call_vectorised<multiply>(std::cref(instruction), std::cref(layout), flushes,
                              std::ref(operands));
  };
  const int lanes = rdna3 ? target_.wave_size : layout.a.lanes;
  gather(wave, &Request::a, lanes, layout.a.lane_bytes, operands.a);
  gather(wave, &Request::b, lanes, layout.b.lane_bytes, operands.b);
  if (rdna3) {
    check_copies(wave, operands.a, layout.a.lane_bytes, 'A');
    check_copies(wave, operands.b, layout.b.lane_bytes, 'B');
  }
  if (!rdna3 || bits_of(instruction.c) != 16) {
    gather(wave, &Request::c, layout.c.lanes, layout.c.lane_bytes, operands.c);
    compute();
    return scatter(operands.c, layout.c.lane_bytes, wave);
  }

  // RDNA3 keeps a 16-bit sum in one half of a register. Only a tied instruction defines the other.
  RawElements halves;
  const int half = (instruction.flags & detail::kHighHalf) != 0;
  const int count = instruction.m * instruction.n;
  gather(wave, &Request::c, layout.c.lanes, 2 * layout.c.lane_bytes, halves);
  for (int i = 0; i < count; ++i) operands.c.u16[i] = halves.u16[2 * i + half];
  compute();
  if ((instruction.flags & detail::kTied) == 0) std::fill_n(halves.u16, 2 * count, 0xffff);
  for (int i = 0; i < count; ++i) halves.u16[2 * i + half] = operands.c.u16[i];
  scatter(halves, 2 * layout.c.lane_bytes, wave);
}

}  // namespace wavemm::sim
