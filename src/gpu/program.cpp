#include "gpu/program.hpp"

#include <algorithm>

#include "core/gating.hpp"

namespace wavemm::gpu {

Program::Program(const Facts& facts, const Problem& problem, const Plan& plan)
    : facts_(facts),
      plan_(plan),
      panels_(facts.target, problem, plan),
      gate_bytes_(
          gates_apart(problem, plan) ? round_up(gate_bytes(panels_.at(0)), kScratchAlignment) : 0),
      first_(facts, gate_bytes_ > 0 ? halves_of(panels_.at(0))[1] : panels_.at(0), plan) {}

template <class Visit>
void Program::for_each_pass(const Problem& panel, void* gates, const Visit& visit) const {
  if (gate_bytes_ == 0) return visit(Pass(facts_, panel, plan_));
  for (const Problem& half : halves_of(panel, gates)) visit(Pass(facts_, half, plan_));
}

template <class Visit>
void Program::for_each_other_kind(const Visit& visit) const {
  const int corners = panels_.count() > 1 ? Panels::kCorners : 1;
  for (int i = gate_bytes_ > 0 ? 0 : 1; i < corners; ++i)
    for_each_pass(panels_.corner(i), nullptr, visit);
}

std::vector<KernelSpec> Program::kernels() const {
  std::vector<KernelSpec> used = first_.kernels();
  for_each_other_kind([&](const Pass& pass) {
    for (const KernelSpec& kernel : pass.kernels()) {
      if (std::ranges::count(used, kernel) == 0) used.push_back(kernel);
    }
  });
  return used;
}

std::size_t Program::workspace_bytes() const {
  std::size_t bytes = first_.scratch_bytes();
  for_each_other_kind([&](const Pass& pass) { bytes = std::max(bytes, pass.scratch_bytes()); });
  bytes += gate_bytes_;
  return bytes == 0 ? 0 : bytes + kScratchAlignment;
}

void Program::launch(Context& context, void* workspace, Stream stream) const {
  char* gates = static_cast<char*>(workspace) +
                -reinterpret_cast<std::uintptr_t>(workspace) % kScratchAlignment;
  const auto launch = [&](const Pass& pass) { pass.launch(context, gates + gate_bytes_, stream); };
  if (gate_bytes_ == 0) launch(first_);
  for (std::int64_t i = gate_bytes_ == 0 ? 1 : 0; i < panels_.count(); ++i) {
    for_each_pass(panels_.at(i), gates, launch);
  }
}

}  // namespace wavemm::gpu
