// --compile-only: the kernels that cases would run on a GPU that need not be here.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bench/input/case.hpp"
#include "bench/result.hpp"

namespace wavemm::bench {

class Compilation {
 public:
  /// Throws if `arch` is no GPU, or `folder`, which is to get the code objects, cannot be written.
  Compilation(std::string arch, bool all_plans, std::optional<std::filesystem::path> folder);

  /// One result for the default plan, then one for each that was asked for. Throws only what would
  /// stop every case: a missing compiler, plans that cannot be listed, or an unwritable file.
  std::vector<Result> run(const Case& test);

  [[nodiscard]] std::size_t distinct_kernels() const { return names_.size(); }

 private:
  [[nodiscard]] wavemm_options options_for(const std::optional<std::string>& plan) const;
  Result compile(const Case& test, const std::optional<std::string>& plan);
  void emit(const KernelInfo& kernel) const;

  std::string arch_;
  bool all_plans_;
  std::optional<std::filesystem::path> folder_;
  std::set<std::string> names_;
};

}  // namespace wavemm::bench
