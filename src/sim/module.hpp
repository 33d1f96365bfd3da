#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "wavemm/sim/runtime.hpp"

namespace wavemm::sim {

/// The program or library that holds a kernel.
struct Module {
  struct Symbol {
    std::string name;
    std::uintptr_t offset;
    Size bytes;
    bool guard;  ///< GCC's note of whether a variable of class type has been initialised.
  };

  /// Fails if no module holds that address.
  static std::shared_ptr<const Module> holding(std::uintptr_t code);

  /// This thread's copy of the thread-local variables, or 0 if there are none.
  [[nodiscard]] std::uintptr_t thread_storage() const;
  [[nodiscard]] std::string function_name(std::uintptr_t code) const;

  std::string path;
  std::uintptr_t base = 0;
  std::vector<Region> constants;
  Size thread_storage_id = 0;
  Size thread_storage_bytes = 0;
  /// The thread-local variables. Only the symbol table knows where each `__shared__` array ends.
  std::vector<Symbol> shared_arrays;
};

}  // namespace wavemm::sim
