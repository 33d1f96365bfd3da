#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "bench/input/case.hpp"

namespace wavemm::bench {

/// The cases of a run, and what reading them gave cause to say.
class Workload {
 public:
  static constexpr std::size_t kMaxCases = 20'000;

  /// A case with a count of calls joins an earlier one like it. Returns its place in `cases`.
  /// Throws if there are too many.
  std::size_t add(Case test);

  /// Keeps a message only the first time.
  void warn(const std::string& origin, const std::string& message);

  /// Whether settings from a log are of another routine than GEMM, which is warned about.
  bool skips(const Settings& settings, const std::string& origin);

  std::vector<Case> cases;
  std::vector<std::string> warnings;

 private:
  std::map<std::string, std::size_t> places_;
  std::set<std::string> said_;
};

/// One line, which --yaml reads back as the same case. A faulty case gives a comment.
std::string yaml_line(const Case& test);

/// A whole file, without a byte-order mark. Throws if it is unreadable or over the limit.
std::string read_file(const std::string& path, std::size_t limit_mib);

/// `text` without the control characters that a terminal would obey.
std::string printable(std::string text);

}  // namespace wavemm::bench
