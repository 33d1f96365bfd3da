#include "gpu/cost_model.hpp"

#include <algorithm>

#include "gpu/tiling.hpp"

namespace wavemm::gpu {

double estimated_us(const Facts& facts, const Problem& problem, const Plan& plan) {
  const Tiling t(facts, problem, plan);
  const double tm = plan.tile_m, tn = plan.tile_n;
  double step = plan.kernel == Kernel::fma ? 1200
                                           : std::max(tm * tn / 32, (tm + tn) * 128 / 56) +
                                                 0.3 * (tm / t.cluster_n + tn / t.cluster_m);
  double cycles = ceil_div(t.whole, t.resident) * (t.steps * step + 300);
  if (t.cut() > 0)
    cycles += ceil_div(t.cut() * t.slices, t.resident) *
                  (ceil_div(t.steps, t.slices) * step + std::min<double>(tm, problem.m) * tn / 4) +
              3000;
  return cycles / 1700;
}

}  // namespace wavemm::gpu
