#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bench/input/case.hpp"
#include "bench/result.hpp"

namespace wavemm::bench {

/// The report for people, in pieces that can be printed as the cases end.
class Table {
 public:
  Table(std::span<const Case> cases, DeviceInfo device, bool latency);

  [[nodiscard]] std::string header() const;

  /// Also notes the results for summary().
  [[nodiscard]] std::string rows(const Case& test, std::span<const Result> results);

  /// Each family's geometric means and worst case.
  [[nodiscard]] std::string summary() const;

 private:
  struct Figure {
    double value;
    std::string case_name;
  };
  struct Family {
    std::vector<Figure> rates, ratios;
  };

  [[nodiscard]] std::string rate_unit() const;

  DeviceInfo device_;
  bool latency_;
  std::size_t name_width_ = sizeof("family") - 1;
  std::map<std::pair<std::string, std::string>, Family> families_;  ///< By family and driver.
};

/// The plan, and what went wrong with it.
std::string remark(const Result& result);

/// One line.
std::string describe(const DeviceInfo& device);

/// `text` without the control characters that a terminal would obey.
std::string printable(std::string text);

}  // namespace wavemm::bench
