// Takes any bytes as a plan and as a tuning file. A plan that is accepted must give its kernels.
#include "core/tuning_file.hpp"
#include "cpu/device.hpp"
#include "gpu/planner.hpp"
#include "gpu/program.hpp"
#include "opencl/planner.hpp"
#include "tests/fuzz/input.hpp"
#include "tests/gpu/problems.hpp"

namespace wavemm {
namespace {

void allowing_refusal(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.status() != WAVEMM_INVALID_ARGUMENT && error.status() != WAVEMM_UNSUPPORTED) throw;
  }
}

void try_everywhere(const Plan& plan) {
  using gpu::packed_problem;
  static const std::array kCards{gpu::kH100, gpu::Facts::typical(gpu::Target::parse("gfx1100")),
                                 gpu::Facts::typical(gpu::Target::parse("gfx942"))};
  static const std::array kProblems{
      packed_problem(4096, 4095, 100'000), packed_problem(3, 70'000, 999, {}, WAVEMM_I8),
      packed_problem(17, 9, 33, {false, true, false}, WAVEMM_F32, 70'000),
      packed_problem(333, 555, 7777, {}, WAVEMM_C64)};
  if (parse_plan(to_string(plan)) != plan) std::abort();
  for (const Problem& problem : kProblems) {
    allowing_refusal([&] { cpu::device().check(problem, plan); });
    allowing_refusal([&] { opencl::check_plan({}, problem, plan); });
    for (const gpu::Facts& facts : kCards) {
      allowing_refusal([&] {
        gpu::check_plan(facts, problem, plan);
        for (const gpu::KernelSpec& kernel : gpu::Program(facts, problem, plan).kernels()) {
          if (kernel.shared_bytes() > facts.target.shared_bytes_per_block) std::abort();
        }
      });
    }
  }
}

}  // namespace
}  // namespace wavemm

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace wavemm;
  allowing_refusal([&] { try_everywhere(parse_plan({data, size})); });
  allowing_refusal([&] { read_tuning_file(file_with({data, size})); });
  return 0;
}
