#pragma once

#include <vector>

#include "core/plan.hpp"
#include "core/problem.hpp"

namespace wavemm::opencl {

/// What planning knows of a device.
struct Facts {
  bool is_cpu = false;
  bool has_f64 = false;
  int units = 1;
  int vector_bytes = 16;
  std::int64_t most_items = 256;  ///< In a work-group.
  std::int64_t local_bytes = 32 << 10;
};

/// The most that the parts of a split k take.
inline constexpr std::int64_t kScratchBytes = std::int64_t{32} << 20;

int items_of(const Plan& plan);

/// The lanes of a work-item's vectors.
int width_of(const Facts& facts, Type sum, const Plan& plan);

/// Throws WAVEMM_UNSUPPORTED unless the kernel takes this problem on this device.
void check_supported(const Facts& facts, const Problem& problem);

/// The expected fastest first.
std::vector<Plan> plans_for(const Facts& facts, const Problem& problem);

/// Throws unless the kernel can run this plan.
void check_plan(const Facts& facts, const Problem& problem, const Plan& plan);

}  // namespace wavemm::opencl
