#include "bench/output/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "bench/run_options.hpp"

namespace wavemm::bench {
namespace {

constexpr std::size_t kMaxNameWidth = 60;

std::string fixed(std::optional<double> value, int decimals, double scale = 1) {
  return value ? fmt::format("{:.{}f}", *value * scale, decimals) : "-";
}

std::string verification(const Result& result) {
  if (!result.error) return "-";
  return *result.error <= 1 ? fmt::format("ok {:.2f}", *result.error) : "WRONG";
}

/// The cells of a line. Those for latency are left out unless it was measured.
struct Row {
  std::string name, driver, time, rate, ratio, verified, first_call, host, remark;

  [[nodiscard]] std::string text(std::size_t name_width, bool latency) const {
    return fmt::format("{:<{}}  {:<8} {:>11} {:>8} {:>6}  {:<8}{}  {}\n", printable(name),
                       name_width, driver, time, rate, ratio, verified,
                       latency ? fmt::format(" {:>9} {:>9}", first_call, host) : "",
                       printable(remark));
  }
};

}  // namespace

Table::Table(std::span<const Case> cases, DeviceInfo device, bool latency)
    : device_(std::move(device)), latency_(latency) {
  for (const Case& test : cases) {
    name_width_ = std::clamp(test.name.size(), name_width_, kMaxNameWidth);
  }
}

std::string Table::rate_unit() const {
  return device_.backend == WAVEMM_BACKEND_CPU ? "GFLOPS" : "TFLOPS";
}

std::string Table::header() const {
  const Row titles{"case",     "driver",   "us",      rate_unit(), "ratio",
                   "verified", "first ms", "host us", "plan"};
  const std::string device =
      is_simulated(device_) ? device_.name + ": each case runs once on the CPU, and is not timed"
                            : describe(device_);
  return device + "\n\n" + titles.text(name_width_, latency_);
}

std::string Table::rows(const Case& test, std::span<const Result> results) {
  const double unit = device_.backend == WAVEMM_BACKEND_CPU ? 1e9 : 1e12;
  std::string text;
  for (const Result& result : results) {
    Row row{text.empty() ? test.name : "",
            result.driver,
            "-",
            "-",
            fixed(result.ratio, 3),
            verification(result),
            fixed(result.first_call_seconds, 2, 1e3),
            fixed(result.host_seconds, 2, 1e6),
            remark(result)};
    if (result.timing) {
      const double seconds = result.timing->seconds;
      const double rate = test.operations() / seconds / unit;
      row.time = fixed(seconds, seconds < 1e-6 ? 3 : 2, 1e6);
      row.rate = fixed(rate, rate < 10 ? 3 : 1);
      if (result.status == Status::ok && !result.requested_plan) {
        Family& family = families_[{test.family(), result.driver}];
        family.rates.push_back({rate, test.name});
        if (result.ratio) family.ratios.push_back({*result.ratio, test.name});
      }
    }
    text += row.text(name_width_, latency_);
  }
  return text;
}

std::string Table::summary() const {
  const auto geometric_mean = [](const std::vector<Figure>& figures) -> std::optional<double> {
    if (figures.empty()) return std::nullopt;
    double logarithms = 0;
    for (const Figure& figure : figures) logarithms += std::log(figure.value);
    return std::exp(logarithms / static_cast<double>(figures.size()));
  };
  const auto line = [&](const std::string& family, const auto&... cells) {
    return fmt::format("{:<{}}  {:<8} {:>11} {:>8} {:>6}  {}\n", printable(family), name_width_,
                       cells...);
  };
  std::string text = "\n";
  if (!families_.empty()) {
    text += "Geometric means:\n" +
            line("family", "driver", "cases", rate_unit(), "ratio", "worst case");
  }
  for (const auto& [key, family] : families_) {
    const bool compared = !family.ratios.empty();
    const Figure worst =
        std::ranges::min(compared ? family.ratios : family.rates, {}, &Figure::value);
    const std::string figure =
        compared ? "ratio " + fixed(worst.value, 3) : fixed(worst.value, 1) + " " + rate_unit();
    text += line(key.first.empty() ? "-" : key.first, key.second, family.rates.size(),
                 fixed(geometric_mean(family.rates), 1), fixed(geometric_mean(family.ratios), 3),
                 fmt::format("{} ({})", printable(worst.case_name), figure));
  }
  return text;
}

std::string remark(const Result& result) {
  std::string plan = (result.requested_plan ? "+ " : "") + result.plan;
  if (result.status == Status::ok) return plan;
  return fmt::format("{}: {}{}", name_of(result.status), result.message,
                     plan.empty() ? "" : " (" + plan + ")");
}

std::string describe(const DeviceInfo& device) {
  return fmt::format("{}:{}  {} ({}, {} {}, {:.1f} GiB)", wavemm_backend_name(device.backend),
                     device.index, device.name, device.arch, device.units,
                     device.backend == WAVEMM_BACKEND_CPU ? "threads" : "multiprocessors",
                     static_cast<double>(device.memory_bytes) / (1 << 30));
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return text;
}

}  // namespace wavemm::bench
