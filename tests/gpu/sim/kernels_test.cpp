// The simulator on the library's tiled kernel: its bank conflicts, and faults that are planted in
// it.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <random>
#include <set>
#include <vector>

#include "gpu/compilers/host.hpp"
#include "gpu/planner.hpp"
#include "gpu/program.hpp"
#include "gpu/sim/context.hpp"
#include "gpu/sim/simulator.hpp"
#include "tests/api/fails_with.hpp"
#include "tests/gpu/problems.hpp"

namespace wavemm::gpu {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

constexpr std::array<Orders, 4> kOrders{
    {{true, true}, {true, false}, {false, true}, {false, false}}};

/// A problem with memory of its own. Its bytes vary, and make numbers of modest size in any type.
class Filled {
 public:
  explicit Filled(const Problem& shape) : problem(shape) {
    std::minstd_rand random(1);
    for (const auto& [operand, rows, cols] : {std::tuple{&problem.a, shape.m, shape.k},
                                              {&problem.b, shape.k, shape.n},
                                              {&problem.d, shape.m, shape.n}}) {
      const std::int64_t elements = rows * operand->row_stride + cols * operand->col_stride;
      std::vector<char>& bytes = memory_.emplace_back(elements * bytes_of(operand->type) + kMargin);
      std::ranges::generate(bytes, [&] { return static_cast<char>(0x38 + random() % 8); });
      operand->data = bytes.data();
    }
  }

  /// Returns the statistics of each launch.
  std::vector<sim::Statistics> run(SimKernels& kernels, const Plan& plan) const {
    const Facts facts = Facts::typical(kernels.target());
    check_plan(facts, problem, plan);
    const Program program(facts, problem, plan);
    SimContext context(kernels);
    context.declare_operands(problem);
    const Scratch scratch(context, std::max<std::size_t>(program.workspace_bytes(), 256), nullptr);
    program.launch(context, scratch.data(), nullptr);
    return context.statistics();
  }

  Problem problem;

 private:
  static constexpr int kMargin = 8192;  ///< Keeps an overrun out of the next operand.

  std::vector<std::vector<char>> memory_;
};

/// The same kernel, as the only launch.
Plan whole_tiles(Plan plan) {
  plan.band = plan.split_k = 1;
  plan.stream_k = plan.stagger = 0;
  return plan;
}

Plan default_for_4096_cubed(const Facts& facts, Orders orders, wavemm_type type) {
  return ranked_plans(facts, packed_problem(4096, 4096, 4096, orders, type)).front();
}

class BankConflicts : public testing::TestWithParam<const char*> {
 protected:
  /// Runs the kernel that a 4096^3 product has under this plan, on a tile and a bit.
  void expect_none(const Plan& plan, Orders orders, wavemm_type type, bool narrow_sums = false) {
    Problem large = packed_problem(4096, 4096, 4096, orders, type);
    Filled small(
        packed_problem(plan.tile_m + 8, plan.tile_n + 8, 5 * plan.tile_k + 8, orders, type));
    large.narrow_sums = small.problem.narrow_sums = narrow_sums;
    const KernelSpec kernel = Program(facts, large, plan).kernels().front();
    ASSERT_EQ(Program(facts, small.problem, whole_tiles(plan)).kernels(), std::vector{kernel});

    SCOPED_TRACE(kernel.name());
    const sim::Statistics counted = small.run(kernels, whole_tiles(plan)).at(0);
    EXPECT_EQ(counted.matrix_instructions > 0, plan.fma == 0);
    EXPECT_GT(counted.shared_instructions, 0);
    EXPECT_EQ(counted.read_conflicts, 0) << "in " << counted.shared_instructions;
    EXPECT_EQ(counted.write_conflicts, 0) << "in " << counted.shared_instructions;
  }

  void expect_none_in_any_listed_tile(wavemm_type type) {
    for (const Orders orders : kOrders) {
      std::set<std::string> seen;
      for (const Plan& plan : ranked_plans(facts, packed_problem(4096, 4096, 4096, orders, type))) {
        if (plan.kernel != Kernel::tiled) continue;
        if (seen.insert(to_string(whole_tiles(plan))).second) expect_none(plan, orders, type);
      }
    }
  }

  const Facts facts = Facts::typical(Target::parse(GetParam()));
  SimKernels kernels{facts.target};
};
using SlowBankConflicts = BankConflicts;

const auto kArchs = testing::Values("gfx1100", "gfx1201", "gfx942", "sm_80");
std::string name_of_arch(const testing::TestParamInfo<const char*>& test) { return test.param; }
INSTANTIATE_TEST_SUITE_P(, BankConflicts, kArchs, name_of_arch);
INSTANTIATE_TEST_SUITE_P(, SlowBankConflicts, kArchs, name_of_arch);

TEST_P(BankConflicts, NoneInTheDefaultF16KernelOf4096CubedInAnyLayout) {
  for (Orders orders : kOrders) {
    for (const bool d_row_major : {true, false}) {
      orders.d_row_major = d_row_major;
      const Plan plan = default_for_4096_cubed(facts, orders, WAVEMM_F16);
      ASSERT_EQ(plan.fma, 0);
      expect_none(plan, orders, WAVEMM_F16);
    }
  }
}

TEST_P(SlowBankConflicts, NoneInAnyListed16BitKernel) {
  for (const wavemm_type type : {WAVEMM_F16, WAVEMM_BF16}) expect_none_in_any_listed_tile(type);
}

TEST_P(SlowBankConflicts, NoneWithNarrowSums) {
  for (const Orders orders : kOrders) {
    expect_none(default_for_4096_cubed(facts, orders, WAVEMM_F16), orders, WAVEMM_F16, true);
  }
}

TEST_P(SlowBankConflicts, NoneInAnyListedF32Kernel) { expect_none_in_any_listed_tile(WAVEMM_F32); }
TEST_P(SlowBankConflicts, NoneInAnyListedF64Kernel) { expect_none_in_any_listed_tile(WAVEMM_F64); }

/// Runs an f16 product with gaps between its rows, having declared less than it needs.
void run_having_declared(const std::function<void(Problem&, std::size_t& scratch)>& shorten) {
  const Facts facts = Facts::typical(Target::parse("gfx1100"));
  Problem shape = packed_problem(64, 64, 160, {}, WAVEMM_F16);
  for (Operand* operand : {&shape.a, &shape.b, &shape.d}) operand->row_stride += 3;
  const Filled filled(shape);
  const Program program(facts, filled.problem,
                        parse_plan("kernel=tiled tile_m=64 tile_n=64 tile_k=32 stages=2 waves_m=4 "
                                   "waves_n=2 gather=1 band=1 split_k=2"));
  Problem declared = filled.problem;
  std::size_t bytes = program.workspace_bytes();
  std::vector<char> scratch(bytes);
  shorten(declared, bytes);

  SimKernels kernels(facts.target);
  SimContext context(kernels);
  context.declare_operands(declared);
  context.declare_scratch(scratch.data(), bytes);
  program.launch(context, scratch.data(), nullptr);
}

TEST(DeclaredMemory, IsExactlyTheElementsAndTheScratch) {
  using Shorten = std::function<void(Problem&, std::size_t&)>;
  EXPECT_NO_THROW(run_having_declared([](auto&, auto&) {}));
  for (const auto& [shorten, message] : std::vector<std::pair<Shorten, std::string>>{
           {[](Problem& p, auto&) { --p.k; }, "of A, in a gap"},
           {[](Problem& p, auto&) { --p.n; }, "of B, in a gap"},
           {[](Problem& p, auto&) { --p.m; }, "of A, which has"},
           {[](Problem& p, auto&) { p.d.data = static_cast<char*>(p.d.data) + 2; }, " of D, "},
           {[](Problem& p, auto&) { std::swap(p.c, p.d); }, "of C, which is read-only"},
           {[](auto&, std::size_t& bytes) { bytes -= 4; }, "of the scratch, which has"}}) {
    EXPECT_THAT(std::bind_front(run_having_declared, shorten),
                FailsWith(WAVEMM_DEVICE_ERROR, message));
  }
}

struct Edit {
  const char* file;
  std::string from, to;
};

/// Compiles the embedded files with one change.
class EditingCompiler final : public HostCompiler {
 public:
  explicit EditingCompiler(Edit edit)
      : HostCompiler(default_command(), Simulator::get().path), edit_(std::move(edit)) {}

  [[nodiscard]] std::string identity(const Target& target) const override {
    return fmt::format("{} {} '{}' '{}'", HostCompiler::identity(target), edit_.file, edit_.from,
                       edit_.to);
  }

 private:
  void write_headers(const Workshop& workshop) const override {
    workshop.write_embedded_files();
    std::string text = workshop.read(edit_.file);
    const std::size_t at = text.find(edit_.from);
    if (at == std::string::npos) throw std::logic_error("the kernel has no " + edit_.from);
    workshop.write(edit_.file, text.replace(at, edit_.from.size(), edit_.to));
  }

  Edit edit_;
};

/// On gfx1100's default f16 kernel, with a gap after each row of A.
void expect_caught(const Edit& edit, const std::string& message) {
  const Facts facts = Facts::typical(Target::parse("gfx1100"));
  constexpr Orders kDenseInK{true, false};
  const Plan plan = whole_tiles(default_for_4096_cubed(facts, kDenseInK, WAVEMM_F16));
  Problem shape = packed_problem(139, 136, 200, kDenseInK, WAVEMM_F16);
  shape.a.row_stride += 64;
  const Filled filled(shape);

  SimKernels unedited(facts.target);
  EXPECT_NO_THROW(filled.run(unedited, plan));

  const EditingCompiler compiler(edit);
  SimKernels edited(facts.target, [&]() -> const Compiler& { return compiler; });
  EXPECT_THAT([&] { filled.run(edited, plan); },
              AllOf(FailsWith(WAVEMM_DEVICE_ERROR, "on simulated gfx1100: block ("),
                    testing::ThrowsMessage<Error>(ContainsRegex(message))));
}

TEST(PlantedFault, AMissingBarrier) {
  expect_caught(
      {"kernels/tiled/pipeline.cuh", "if (kStages == 1) wave::synchronize_workgroup();", ""},
      "thread [0-9]+ .* shared memory, which thread [0-9]+ .* with no barrier between");
}

TEST(PlantedFault, OneLineTooMany) {
  expect_caught({"kernels/tiled/source.cuh", "lines - first_line", "lines + 1 - first_line"},
                "reads 16 bytes at offset [0-9]+ of [AB], which has [0-9]+ bytes");
}

TEST(PlantedFault, AReadPastTheEndOfALine) {
  expect_caught({"kernels/tiled/register_loader.cuh", "< depth", "<= depth"},
                "reads 16 bytes at offset 400 of A, in a gap");
}

TEST(PlantedFault, OperandsThatDifferBetweenTheHalvesOfAWave) {
  expect_caught({"kernels/tiled/wave_tile.cuh", "{origin().row, 0}",
                 "{origin().row ^ (wave::lane_index() & 16), 0}"},
                "threads 0 and 16 differ in register [0-9] of A at the WMMA");
}

}  // namespace
}  // namespace wavemm::gpu
