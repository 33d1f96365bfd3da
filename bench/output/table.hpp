#pragma once

#include <optional>
#include <span>
#include <string>

#include "bench/input/case.hpp"
#include "bench/result.hpp"

namespace wavemm::bench {

/// The two columns that start a line: a case or a family, and a driver.
class Columns {
 public:
  void fit(const std::string& name, const std::string& driver);
  [[nodiscard]] std::string start(const std::string& name, const std::string& driver) const;

 private:
  std::size_t name_width_ = sizeof("family") - 1, driver_width_ = sizeof("driver") - 1;
};

/// The report for people, in pieces that can be printed as the cases end.
class Table {
 public:
  Table(std::span<const Case> cases, std::span<const std::string> drivers, DeviceInfo device,
        bool latency);

  [[nodiscard]] std::string header() const;
  [[nodiscard]] std::string rows(const Case& test, std::span<const Result> results) const;

 private:
  DeviceInfo device_;
  bool latency_;
  Columns columns_;
};

const char* rate_unit(const DeviceInfo& device);
/// In rate_unit().
double rate_of(const Case& test, const Timing& timing, const DeviceInfo& device);

/// "-" for no value.
std::string fixed(std::optional<double> value, int decimals, double scale = 1);

/// The plan, and what went wrong with it.
std::string remark(const Result& result);

/// One line.
std::string describe(const DeviceInfo& device);

}  // namespace wavemm::bench
