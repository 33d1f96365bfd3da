#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bench/input/case.hpp"
#include "bench/result.hpp"

namespace wavemm::bench {

/// What a run comes to, over the drivers' own choices that succeeded.
class Summary {
 public:
  explicit Summary(DeviceInfo device);

  void note(const Case& test, std::span<const Result> results);

  [[nodiscard]] std::string text() const;

 private:
  struct Figure {
    double value;
    std::string case_name;
  };
  struct Family {
    std::vector<Figure> rates, ratios;
  };
  struct Total {
    double seconds = 0, calls = 0;
  };

  [[nodiscard]] std::string family_means() const;
  [[nodiscard]] std::string cliffs() const;
  [[nodiscard]] std::string workload_totals() const;

  DeviceInfo device_;
  std::map<std::pair<std::string, std::string>, Family> families_;  ///< By family and driver.
  std::vector<Figure> ratios_;
  std::map<std::string, Total> totals_;  ///< By driver.
  double logged_calls_ = 0;
};

}  // namespace wavemm::bench
