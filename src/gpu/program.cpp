#include "gpu/program.hpp"

#include <algorithm>

namespace wavemm::gpu {

Program::Program(const Facts& facts, const Problem& problem, const Plan& plan)
    : facts_(facts),
      plan_(plan),
      panels_(facts.target, problem, plan),
      first_(facts, panels_.at(0), plan) {}

std::vector<KernelSpec> Program::kernels() const {
  std::vector<KernelSpec> used = first_.kernels();
  for (const Pass& pass : other_corners()) {
    for (const KernelSpec& kernel : pass.kernels()) {
      if (std::ranges::count(used, kernel) == 0) used.push_back(kernel);
    }
  }
  return used;
}

std::size_t Program::workspace_bytes() const {
  std::size_t bytes = first_.scratch_bytes();
  for (const Pass& pass : other_corners()) bytes = std::max(bytes, pass.scratch_bytes());
  return bytes == 0 ? 0 : bytes + kScratchAlignment;
}

void Program::launch(Context& context, void* workspace, Stream stream) const {
  char* scratch = static_cast<char*>(workspace) +
                  -reinterpret_cast<std::uintptr_t>(workspace) % kScratchAlignment;
  first_.launch(context, scratch, stream);
  for (std::int64_t i = 1; i < panels_.count(); ++i) {
    Pass(facts_, panels_.at(i), plan_).launch(context, scratch, stream);
  }
}

std::vector<Pass> Program::other_corners() const {
  std::vector<Pass> passes;
  for (int i = 1; i < Panels::kCorners && panels_.count() > 1; ++i) {
    passes.emplace_back(facts_, panels_.corner(i), plan_);
  }
  return passes;
}

}  // namespace wavemm::gpu
