#include "api/compile.hpp"

#include <cstdint>

#include "api/call.hpp"
#include "core/error.hpp"

namespace wavemm {
namespace {

/// Gives each operand a place of its own, further from the next than any may span, with the
/// alignment that it had.
void spread_out(wavemm_problem& problem) {
  constexpr std::uintptr_t kApart = std::uintptr_t{1} << 59, kAlignment = 256;
  std::uintptr_t place = 0;
  for (wavemm_matrix* matrix : {&problem.a, &problem.b, &problem.c, &problem.d}) {
    place += kApart;
    const auto address = reinterpret_cast<std::uintptr_t>(matrix->data);
    matrix->data = reinterpret_cast<const void*>(place + address % kAlignment);
  }
}

}  // namespace

std::vector<gpu::CompiledKernel> compile_kernels(wavemm_problem problem,
                                                 const wavemm_options& options) {
  if (options.arch == nullptr) {
    fail(WAVEMM_INVALID_ARGUMENT, "arch is null, but must name the GPU to compile for");
  }
  gpu::AbsentDevice& device = gpu::AbsentDevice::of(gpu::Target::parse(options.arch));
  spread_out(problem);
  const Call call(problem, options, &device);
  if (call.problem().empty()) return {};
  return device.compile(call.problem(), call.plan());
}

}  // namespace wavemm
