// Where BLAS's products run. Nothing here fails: what a device cannot finish, the CPU does.
#pragma once

#include <wavemm/wavemm.h>

#include <atomic>

#include "cpu/routines.hpp"

namespace wavemm::blas {

/// The CPU's routines, for products too small to plan. Null until the first multiply(), and while
/// calls are logged.
extern constinit std::atomic<const cpu::RoutinesByType*> small_routines;

/// The arguments have passed BLAS's checks, and C is D.
void multiply(const wavemm_problem& arguments) noexcept;

}  // namespace wavemm::blas
