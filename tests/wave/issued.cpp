// Built for a GPU with no matrix unit, so that the builtins of all the others can be spies.
#include "issued.hpp"

#include <map>

namespace wave_tests {
namespace {

Issued* current = nullptr;

template <class T>
Bytes bytes_of(const T& value) {
  const auto* first = reinterpret_cast<const unsigned char*>(&value);
  return {first, first + sizeof(T)};
}

/// Returns C with every bit turned over.
template <class Input, class Sums, class... Flags>
Sums spy(const char* name, Input a, Input b, Sums c, Flags... flags) {
  current->builtin = ((flags == 0) && ...) ? name : "one with flags that move the operands";
  current->a.registers = bytes_of(a);
  current->b.registers = bytes_of(b);
  current->c.registers = bytes_of(c);
  for (unsigned i = 0; i < sizeof(c); ++i) reinterpret_cast<unsigned char*>(&c)[i] ^= 0xff;
  current->d.registers = bytes_of(c);
  return c;
}

template <class Input, class Sums>
Sums spy(const char* name, bool, Input a, bool, Input b, Sums c, bool /*clamp*/) {
  return spy(name, a, b, c);
}

}  // namespace
}  // namespace wave_tests

// NOLINTBEGIN(bugprone-reserved-identifier,misc-use-anonymous-namespace)
// clang-format off
#define SPY(name) \
  template <class... Args> \
  static auto __builtin_amdgcn_##name(Args... args) { return wave_tests::spy(#name, args...); }
#define WMMA(name) \
  SPY(wmma_##name##_w32) SPY(wmma_##name##_w64) \
  SPY(wmma_##name##_w32_gfx12) SPY(wmma_##name##_w64_gfx12)
#define MFMA(sum, small, large) SPY(mfma_##sum##_16x16x##small) SPY(mfma_##sum##_32x32x##large)
#define FP8(types) WMMA(f32_16x16x16_##types) MFMA(f32, 32_##types, 16_##types)
WMMA(f32_16x16x16_f16) WMMA(f32_16x16x16_bf16) WMMA(f16_16x16x16_f16) WMMA(bf16_16x16x16_bf16)
WMMA(i32_16x16x16_iu8) WMMA(i32_16x16x16_iu4) WMMA(i32_16x16x32_iu4)
FP8(fp8_fp8) FP8(fp8_bf8) FP8(bf8_fp8) FP8(bf8_bf8)
SPY(mfma_f64_16x16x4f64) MFMA(f32, 4f32, 2f32) MFMA(f32, 8_xf32, 4_xf32)
MFMA(f32, 16f16, 8f16) MFMA(f32, 32_f16, 16_f16)
MFMA(f32, 8bf16, 4bf16) MFMA(f32, 16bf16_1k, 8bf16_1k) MFMA(f32, 32_bf16, 16_bf16)
MFMA(i32, 16i8, 8i8) MFMA(i32, 32_i8, 16_i8) MFMA(i32, 64_i8, 32_i8)
// clang-format on
// NOLINTEND(bugprone-reserved-identifier,misc-use-anonymous-namespace)

#include "wavemm/wave/isa/cdna.hpp"
#include "wavemm/wave/isa/rdna3.hpp"
#include "wavemm/wave/isa/rdna4.hpp"

                        namespace wave_tests {
  namespace {

  using namespace wavemm::wave;
  using namespace wavemm::wave::detail;

  Passed describe(coordinate (*at)(int, int), coordinate size, int lanes, int slots, int bits,
                  bool turned, int seed) {
    const auto turn = [=](coordinate x) { return turned ? coordinate{x.col, x.row} : x; };
    Passed passed{turn(size).row, turn(size).col, bits};
    for (int i = 0; i < slots * bits / 8; ++i) {
      passed.slots.push_back(bits == 4 ? (seed + i) % 8 * 0x11 + 0x80 : seed + i);
    }
    passed.lanes.resize(lanes);
    for (int i = 0; i < lanes * slots; ++i) {
      const auto [row, col] = turn(at(i / slots, i % slots));
      passed.lanes[i / slots].push_back({row, col});
    }
    return passed;
  }

  template <class Atom, class T>
  Passed describe(bool turned, int seed) {
    return describe(Atom::at, {Atom::kRows, Atom::kCols}, Atom::kLanes, Atom::kSlots, kBits<T>,
                    turned, seed);
  }

  void record(std::vector<Issued>& all, void (*issue)(void*, const void*, const void*),
              const Passed& a, const Passed& b, const Passed& c) {
    current = &all.emplace_back(Issued{"", a, b, c, c});
    issue(current->d.slots.data(), a.slots.data(), b.slots.data());
  }

  template <class Family, class A, class B, class Sum, int kSide = 16>
  void add(std::vector<Issued>& all) {
    record(all, Family::template issue<A, B, Sum, kSide, false>,
           describe<typename Family::template Operand<A, kSide, false>, A>(false, 1),
           describe<typename Family::template Operand<B, kSide, true>, B>(true, 34),
           describe<typename Family::template Sums<kSame<A, double>, kSide>, Sum>(false, 70));
    if constexpr (kSide < Family::kLargestSide && !kSame<A, double>)
      add<Family, A, B, Sum, 32>(all);
  }

  template <class Family, class A, class B>
  void add_if_taken(std::vector<Issued>& all) {
    if constexpr (kMix<A, B> && Family::template kTakes<A> && Family::template kTakes<B>) {
      add<Family, A, B, sum_t<A>>(all);
      if constexpr (Family::template kSumsIn<A>) add<Family, A, B, A>(all);
    }
  }

  template <class... Types>
  struct EachPair {
    template <class Family, class A>
    static void with(std::vector<Issued>& all) {
      (add_if_taken<Family, A, Types>(all), ...);
    }
    template <class Family>
    static void in(std::vector<Issued>& all) {
      (with<Family, Types>(all), ...);
    }
  };

  template <class... Families>
  std::vector<Issued> issued() {
    using Pairs =
        EachPair<double, float, tf32, f16, bf16, e4m3, e5m2, e4m3_fnuz, e5m2_fnuz, i8, u8, i4, u4>;
    std::vector<Issued> all;
    (Pairs::in<Families>(all), ...);
    return all;
  }

  }  // namespace

  std::vector<Issued> issued_by(const std::string& family) {
    const std::map<std::string, std::vector<Issued> (*)()> families{
        {"rdna3", issued<Rdna3<32>, Rdna3<64>>}, {"rdna4", issued<Rdna4<32>, Rdna4<64>>},
        {"cdna1", issued<Cdna<0x908>>},          {"cdna2", issued<Cdna<0x90a>>},
        {"cdna3", issued<Cdna<0x942>>},          {"cdna4", issued<Cdna<0x950>>}};
    return families.at(family)();
  }

}  // namespace wave_tests
