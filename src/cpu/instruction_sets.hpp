#pragma once

#include <string_view>
#include <vector>

#include "core/plan.hpp"
#include "core/problem.hpp"
#include "cpu/routines.hpp"

namespace wavemm::cpu {

/// A path: the routines that go together on some CPUs.
struct InstructionSet {
  std::string_view name;
  const RoutinesByType* routines = nullptr;
  const Routines *bf16_dots = nullptr, *byte_dots = nullptr;
  const DotRoutines* amx = nullptr;  ///< In place of those two, if the system permits.

  [[nodiscard]] const Routines& operator[](Type type) const {
    return routines->of[static_cast<int>(type) - 1];
  }

  /// What a kernel multiplies this type with.
  [[nodiscard]] const Routines& for_product(Type type, Kernel kernel) const {
    const bool may_group = is_integer(type) || (type == Type::bf16 && kernel == Kernel::blocked);
    return may_group ? fastest(type) : (*this)[type];
  }

 private:
  [[nodiscard]] const Routines& fastest(Type type) const;
};

/// Those that this CPU can run, the fastest first.
std::vector<InstructionSet> usable_instruction_sets();

}  // namespace wavemm::cpu
