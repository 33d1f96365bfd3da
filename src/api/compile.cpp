#include "api/compile.hpp"

#include <cstdint>

#include "core/error.hpp"

namespace wavemm {
namespace {

/// Gives each operand a place of its own, further from the next than any may span, with the
/// alignment that it had.
void spread_out(wavemm_problem& problem) {
  constexpr std::uintptr_t kApart = std::uintptr_t{1} << 58, kAlignment = 256;
  std::uintptr_t place = 0;
  const auto move = [&]<class T>(T*& pointer) {
    place += kApart;
    pointer = reinterpret_cast<T*>(place + reinterpret_cast<std::uintptr_t>(pointer) % kAlignment);
  };
  wavemm_epilogue& epilogue = problem.epilogue;
  for (wavemm_matrix* matrix :
       {&problem.a, &problem.b, &problem.c, &problem.d, &epilogue.bias, &epilogue.before,
        &problem.a_scales.values, &problem.b_scales.values, &problem.b_zeros}) {
    move(matrix->data);
  }
  move(problem.groups.ends);
  if (epilogue.scale != nullptr) move(epilogue.scale);
  if (epilogue.amax != nullptr) move(epilogue.amax);
}

gpu::AbsentDevice& card_of(const wavemm_options& options) {
  if (options.arch == nullptr) {
    fail(WAVEMM_INVALID_ARGUMENT, "arch is null, but must name the GPU to compile for");
  }
  return gpu::AbsentDevice::of(gpu::Target::parse(options.arch));
}

}  // namespace

Call call_without_card(wavemm_problem problem, const wavemm_options& options) {
  spread_out(problem);
  return {problem, options, &card_of(options)};
}

std::vector<gpu::CompiledKernel> compile_kernels(const wavemm_problem& problem,
                                                 const wavemm_options& options) {
  const Call call = call_without_card(problem, options);
  if (call.problem().empty()) return {};
  return card_of(options).compile(call.problem(), call.plan());
}

}  // namespace wavemm
