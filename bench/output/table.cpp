#include "bench/output/table.hpp"

#include <algorithm>

#include "bench/input/workload.hpp"
#include "bench/run_options.hpp"
#include "core/formatted.hpp"

namespace wavemm::bench {
namespace {

constexpr std::size_t kMaxWidth = 60;

std::string verification(const Result& result) {
  if (!result.error) return "-";
  return *result.error <= 1 ? formatted("ok {:.2f}", *result.error) : "WRONG";
}

/// The cells of a line. Those for latency are left out unless it was measured.
struct Row {
  std::string name, driver, time, rate, ratio, verified, first_call, host, remark;

  [[nodiscard]] std::string text(const Columns& columns, bool latency) const {
    return formatted("{} {:>11} {:>8} {:>6}  {:<8}{}  {}\n", columns.start(name, driver), time,
                     rate, ratio, verified,
                     latency ? formatted(" {:>9} {:>9}", first_call, host) : "", printable(remark));
  }
};

}  // namespace

void Columns::fit(const std::string& name, const std::string& driver) {
  name_width_ = std::clamp(name.size(), name_width_, kMaxWidth);
  driver_width_ = std::clamp(driver.size(), driver_width_, kMaxWidth);
}

std::string Columns::start(const std::string& name, const std::string& driver) const {
  return formatted("{:<{}}  {:<{}}", printable(name), name_width_, printable(driver),
                   driver_width_);
}

Table::Table(std::span<const Case> cases, std::span<const std::string> drivers, DeviceInfo device,
             bool latency)
    : device_(std::move(device)), latency_(latency) {
  for (const Case& test : cases) columns_.fit(test.name, "");
  for (const std::string& driver : drivers) columns_.fit("", driver);
}

std::string Table::header() const {
  const Row titles{"case",     "driver",  "us",  rate_unit(device_), "ratio", "verified",
                   "first ms", "host us", "plan"};
  const std::string device =
      is_simulated(device_) ? device_.name + ": each case runs once on the CPU, and is not timed"
                            : describe(device_);
  return device + "\n\n" + titles.text(columns_, latency_);
}

std::string Table::rows(const Case& test, std::span<const Result> results) const {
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
      const double rate = rate_of(test, *result.timing, device_);
      row.time = fixed(result.timing->seconds, result.timing->seconds < 1e-6 ? 3 : 2, 1e6);
      row.rate = fixed(rate, rate < 10 ? 3 : 1);
    }
    text += row.text(columns_, latency_);
  }
  return text;
}

const char* rate_unit(const DeviceInfo& device) {
  const bool may_be_slow =
      device.backend == WAVEMM_BACKEND_CPU || device.backend == WAVEMM_BACKEND_OPENCL;
  return may_be_slow ? "GFLOPS" : "TFLOPS";
}

double rate_of(const Case& test, const Timing& timing, const DeviceInfo& device) {
  return test.operations() / timing.seconds / (*rate_unit(device) == 'G' ? 1e9 : 1e12);
}

std::string fixed(std::optional<double> value, int decimals, double scale) {
  return value ? formatted("{:.{}f}", *value * scale, decimals) : "-";
}

std::string remark(const Result& result) {
  std::string plan = result.requested_plan ? "+ " : "";
  if (result.solution_index != 0) plan += formatted("[{}] ", result.solution_index);
  plan += result.plan;
  if (result.status == Status::ok)
    return result.message.empty() ? plan : formatted("{} ({})", plan, result.message);
  return formatted("{}: {}{}", name_of(result.status), result.message,
                   plan.empty() ? "" : " (" + plan + ")");
}

std::string describe(const DeviceInfo& device) {
  return formatted("{}:{}  {} ({}, {} {}, {:.1f} GiB)", wavemm_backend_name(device.backend),
                   device.index, device.name, device.arch, device.units,
                   device.backend == WAVEMM_BACKEND_CPU ? "threads" : "multiprocessors",
                   static_cast<double>(device.memory_bytes) / (1 << 30));
}

}  // namespace wavemm::bench
