#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <random>
#include <span>
#include <wavemm/wavemm.hpp>

#include "cpu/loop_nest.hpp"
#include "cpu/planner.hpp"
#include "cpu/route.hpp"
#include "tests/cpu/emulated_amx.hpp"
#include "tests/cpu/trial.hpp"

namespace wavemm::cpu {
namespace {

using harness::Distribution;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Element = harness::Type;

/// Inputs and outputs. Those whose sums the micro-kernel writes to D come first.
constexpr std::pair<Element, Element> kTypePairs[] = {
    {Element::f32, Element::f32},   {Element::f64, Element::f64},  {Element::f16, Element::f32},
    {Element::bf16, Element::f32},  {Element::e4m3, Element::f32}, {Element::i8, Element::i32},
    {Element::i4, Element::i32},    {Element::c32, Element::c32},  {Element::c64, Element::c64},
    {Element::f16, Element::bf16},  {Element::f32, Element::f16},  {Element::e5m2, Element::e4m3},
    {Element::bf16, Element::e5m2}, {Element::u8, Element::f32},   {Element::i4, Element::i8},
    {Element::i8, Element::u8}};
constexpr std::array kOrders{Order::rows, Order::columns};

/// Runs a case with each of the planner's plans and each of `others`.
void expect_exact(const Machine& machine, const Case& spec, std::vector<Plan> others = {},
                  Distribution values = Distribution::small_integers) {
  Trial trial(spec, values);
  const Problem problem = trial.problem();
  const harness::Reference reference(trial.product, 0);
  std::ranges::copy(plans_for(machine, problem), std::back_inserter(others));
  for (const Plan& plan : others) {
    trial.reset();
    check_plan(machine, problem, plan);
    std::feclearexcept(FE_ALL_EXCEPT);
    multiply(machine, problem, plan);
    ASSERT_EQ(std::fetestexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO), 0) << to_string(problem);
    const harness::Verdict verdict = reference.check_exact(trial.product.d);
    ASSERT_TRUE(verdict.ok()) << verdict.message << '\n'
                              << to_string(problem) << '\n'
                              << to_string(plan);
  }
}

std::vector<InstructionSet> paths_to_test() {
  std::vector<InstructionSet> paths = usable_instruction_sets();
  paths.push_back(emulated_amx());
  return paths;
}

using Plans = EachInstructionSet;
INSTANTIATE_TEST_SUITE_P(Cpu, Plans, testing::ValuesIn(paths_to_test()),
                         testing::PrintToStringParamName());

TEST_P(Plans, EveryRegisterTileIsExact) {
  for (const auto& [input, output] : std::span(kTypePairs).first(9)) {
    const Index widest = machine().isa[Type::f32].panel_cols;
    for (Index m = 1; m <= 9; ++m) {
      for (Index n = 1; n <= widest + 1; ++n) {
        for (const Order b : kOrders) {
          ASSERT_NO_FATAL_FAILURE(expect_exact(machine(), {m, n, 19, 1, input, output, Order::rows,
                                                           b, Order::rows, 2, n % 2 * -3.0}));
        }
      }
    }
  }
}

TEST_P(Plans, RandomOnesAreExactOnRandomProblems) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  const auto size = [&](int most) { return up_to(up_to(2) == 1 ? 12 : most); };
  const auto order = [&] { return static_cast<Order>(random() % 3); };
  for (int round = 0; round < 500; ++round) {
    const auto [input, output] = kTypePairs[random() % std::size(kTypePairs)];
    Case spec{size(150), size(150), size(400) - 1, up_to(3),       input,         output,
              order(),   order(),   order(),       up_to(2) * 1.0, up_to(3) - 2.0};
    if (harness::facts(input).complex()) {
      spec.alpha_imag = up_to(2) - 1;
      spec.beta_imag = 1 - up_to(2);
      spec.conjugates_a = up_to(2) == 1;
      spec.conjugates_b = up_to(2) == 1;
    }
    std::vector<Plan> plans;
    for (const Kernel kernel : {Kernel::blocked, Kernel::direct}) {
      plans.push_back({.kernel = kernel,
                       .tile_m = size(200),
                       .tile_n = size(200),
                       .tile_k = size(500),
                       .split_k = up_to(2) == 1 ? 0 : up_to(9),
                       .threads = up_to(4) - 1});
    }
    ASSERT_NO_FATAL_FAILURE(expect_exact(machine(), spec, plans));
  }
}

// Lopsided shapes take each of its three ways, and the longest k takes several chains of each.
TEST_P(Plans, TinyIsExactWithAnyStrides) {
  for (Case spec : {Case{100, 1, 3}, Case{150, 2, 40}, Case{3, 150, 17}, Case{101, 70, 2},
                    Case{7, 9, 300}, Case{20, 19, 1030}, Case{48, 2, 1030}, Case{2, 3, 8300}}) {
    for (int form = 0; form < 54; ++form) {
      spec.a = static_cast<Order>(form % 3);
      spec.b = static_cast<Order>(form / 3 % 3);
      spec.d = static_cast<Order>(form / 9 % 3);
      spec.input = spec.output = form < 27 ? Element::f32 : Element::f64;
      spec.batches = 1 + form % 5 / 4;
      spec.alpha = form % 4 < 2 ? 1 : 2;
      spec.beta = form % 2 * -3;
      ASSERT_NO_FATAL_FAILURE(expect_exact(machine(), spec, {{.kernel = Kernel::tiny}}));
    }
  }
}

// Full-range bytes show a wrong sign, and an A that is in place, packed or transposed a wrong
// group.
TEST_P(Plans, EveryMixOfIntegersIsExact) {
  for (const Element a : {Element::i8, Element::u8, Element::i4}) {
    for (const Element b : {Element::i8, Element::u8, Element::i4}) {
      for (Case spec : {Case{37, 70, 132}, Case{37, 70, 135}, Case{16, 131, 2308}}) {
        spec.input = a;
        spec.b_input = b;
        spec.output = Element::i32;
        for (const Order order : kOrders) {
          spec.b = order;
          ASSERT_NO_FATAL_FAILURE(expect_exact(machine(), spec, {}, Distribution::normal));
        }
      }
    }
  }
}

TEST_P(Plans, ThoseThatSwapAAndBAreExact) {
  const std::array<std::pair<Case, Kernel>, 3> swapped{{
      {{.m = 31, .n = 131, .k = 601, .b = Order::columns, .beta = 2}, Kernel::blocked},
      {{.m = 131, .n = 19, .k = 601, .batches = 2, .a = Order::columns, .beta = 2}, Kernel::direct},
      {{.m = 131, .n = 2, .k = 601, .beta = 2}, Kernel::direct},
  }};
  for (const auto& [spec, kernel] : swapped) {
    const Trial trial(spec, Distribution::small_integers);
    EXPECT_TRUE(transposes(trial.problem(), kernel, machine().isa[Type::f32]));
    expect_exact(machine(), spec);
  }
}

TEST_P(Plans, TheBitsDoNotDependOnTheThreadCount) {
  for (Case spec : {Case{301, 333, 700}, Case{5, 3000, 900}, Case{20, 21, 40000}}) {
    for (const Order b : kOrders) {
      spec.b = b;
      spec.alpha = 0.3;
      spec.beta = 0.7;
      Trial trial(spec, Distribution::normal);
      const auto result_with = [&](int threads) {
        trial.reset();
        const Plan plan = plans_for(machine(threads), trial.problem()).front();
        EXPECT_EQ(plan.threads > 1, threads > 1);
        multiply(machine(), trial.problem(), plan);
        return trial.result();
      };
      const std::vector<std::byte> alone = result_with(1);
      for (const int threads : {2, 7, 64}) EXPECT_TRUE(result_with(threads) == alone) << threads;
    }
  }
}

// Adding one value again and again rounds the same way each time, which random inputs never do.
TEST_P(Plans, EqualProductsStayWithinTheErrorBound) {
  for (const Index k : {500, 1000, 4096, 20'000, 60'000, 3'000'000, 20'000'000}) {
    Trial trial({.m = 1, .n = 2}, Distribution::normal);
    harness::Product& product = trial.product;
    product.a.set(0, 0, 0, 1);
    product.b.set(0, 0, 0, 0.1);
    product.b.set(0, 1, 0, 1);
    product.a.cols = product.b.rows = k;
    product.a.col_stride = product.b.row_stride = 0;
    const harness::Reference reference(product, 0);
    for (const Plan& plan : plans_for(machine(), trial.problem())) {
      trial.reset();
      multiply(machine(), trial.problem(), plan);
      const harness::Verdict verdict = reference.check(product.d);
      EXPECT_TRUE(verdict.ok()) << verdict.message << ", k=" << k << ' ' << to_string(plan);
    }
  }
}

/// Never run, so it needs no memory.
Problem dense(Index m, Index n, Index k, Type type, bool b_by_columns = false) {
  const Operand b = b_by_columns ? Operand{nullptr, type, 1, k} : Operand{nullptr, type, n, 1};
  return {m, n, k, 1, {nullptr, type, k, 1}, b, {}, {nullptr, type, n, 1}};
}

TEST_P(Plans, ThePlannersOwnPassTheCheckAtAnySizeOnAnyMachine) {
  constexpr std::array<Index, 6> kSizes{2, 47, 1000, 70'000, 3'000'000, 90'000'000};
  for (const Machine& other : {Machine{GetParam(), 1, 1 << 14, 1 << 17},
                               Machine{GetParam(), 48, 1 << 17, Index{64} << 20}}) {
    for (std::size_t i = 0; i < kSizes.size() * kSizes.size() * kSizes.size() * 2; ++i) {
      for (const Type type : {Type::f64, Type::bf16, Type::i8, Type::c64}) {
        Problem problem =
            dense(kSizes[i % 6], kSizes[i / 6 % 6], kSizes[i / 36 % 6], type, i >= 216);
        const std::vector<Plan> plans = plans_for(other, problem);
        problem.alpha_imag = is_complex(type);  // A cached plan meets any alpha.
        for (const Plan& plan : plans) {
          EXPECT_NO_THROW(check_plan(other, problem, plan)) << to_string(problem);
        }
      }
    }
  }
}

TEST_P(Plans, SmallProductsUseOneThreadAndLargeOnesAll) {
  EXPECT_EQ(plans_for(machine(16), dense(32, 32, 32, Type::f32)).front().threads, 1);
  EXPECT_EQ(plans_for(machine(16), dense(1000, 1000, 1000, Type::f32)).front().threads, 16);
}

TEST_P(Plans, UnsafeOnesAreRefusedWithTheCause) {
  const Problem problem = dense(5000, 5000, 5000, Type::f16);
  for (const auto& refusal : std::vector<std::pair<std::string, std::string>>{
           {"kernel=hopper tile_m=8 tile_n=8 tile_k=8", "blocked, direct and tiny"},
           {"kernel=tiny", "small"},
           {"kernel=blocked tile_m=8 tile_n=8 tile_k=8 stages=2", "fields"},
           {"kernel=blocked tile_n=8 tile_k=8", "tile_m"},
           {"kernel=direct tile_m=8 tile_n=2147483647 tile_k=8", "tile_n"},
           {"kernel=direct tile_m=8 tile_n=8", "tile_k"},
           {"kernel=blocked tile_m=8 tile_n=8 tile_k=8 threads=100000", "threads"},
           {"kernel=blocked tile_m=8 tile_n=8 tile_k=8 split_k=100000", "split_k"},
           {"kernel=blocked tile_m=8 tile_n=8 tile_k=8 split_k=2", "limit"},
           {"kernel=blocked tile_m=8 tile_n=5000 tile_k=5000", "limit"},
           {"kernel=direct tile_m=5000 tile_n=5000 tile_k=8", "limit"}}) {
    EXPECT_THAT([&] { check_plan(machine(), problem, parse_plan(refusal.first)); },
                ThrowsMessage<Error>(HasSubstr(refusal.second)))
        << refusal.first;
  }
  EXPECT_THAT(
      [&] { check_plan(machine(), dense(4, 4, 4, Type::f32), parse_plan("kernel=tiny tile_m=4")); },
      ThrowsMessage<Error>(HasSubstr("only field")));
}

}  // namespace
}  // namespace wavemm::cpu
