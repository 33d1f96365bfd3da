#include "bench/output/summary.hpp"

#include <algorithm>
#include <cmath>

#include "bench/input/workload.hpp"
#include "bench/output/table.hpp"
#include "core/formatted.hpp"

namespace wavemm::bench {

Summary::Summary(DeviceInfo device) : device_(std::move(device)) {}

void Summary::note(const Case& test, std::span<const Result> results) {
  const auto calls = static_cast<double>(test.calls.value_or(0));
  logged_calls_ += calls;
  for (const Result& result : results) {
    if (!result.timing || result.status != Status::ok || result.requested_plan) continue;
    Family& family = families_[{test.family(), result.driver}];
    family.rates.push_back({rate_of(test, *result.timing, device_), test.name});
    if (result.ratio) {
      family.ratios.push_back({*result.ratio, test.name});
      ratios_.push_back(family.ratios.back());
    }
    totals_[result.driver].seconds += calls * result.timing->seconds;
    totals_[result.driver].calls += calls;
  }
}

std::string Summary::text() const {
  return formatted("\n{}{}{}", family_means(), cliffs(), workload_totals());
}

std::string Summary::family_means() const {
  if (families_.empty()) return "";
  const auto geometric_mean = [](const std::vector<Figure>& figures) -> std::optional<double> {
    if (figures.empty()) return std::nullopt;
    double logarithms = 0;
    for (const Figure& figure : figures) logarithms += std::log(figure.value);
    return std::exp(logarithms / static_cast<double>(figures.size()));
  };
  Columns columns;
  for (const auto& [key, family] : families_) columns.fit(key.first, key.second);
  const auto line = [&](const std::string& family, const std::string& driver,
                        const auto&... cells) {
    return columns.start(family, driver) + formatted(" {:>6} {:>8} {:>6}  {}\n", cells...);
  };
  const char* unit = rate_unit(device_);
  std::string text =
      "Geometric means:\n" + line("family", "driver", "cases", unit, "ratio", "worst case");
  for (const auto& [key, family] : families_) {
    const bool compared = !family.ratios.empty();
    const Figure worst =
        std::ranges::min(compared ? family.ratios : family.rates, {}, &Figure::value);
    const std::string figure =
        compared ? "ratio " + fixed(worst.value, 3) : fixed(worst.value, 1) + " " + unit;
    text += line(key.first.empty() ? "-" : key.first, key.second, family.rates.size(),
                 fixed(geometric_mean(family.rates), 1), fixed(geometric_mean(family.ratios), 3),
                 formatted("{} ({})", printable(worst.case_name), figure));
  }
  return text;
}

std::string Summary::cliffs() const {
  constexpr double kLevel = 0.9, kCliff = 0.7;
  constexpr std::ptrdiff_t kMostShown = 20;
  if (ratios_.size() < 2) return "";
  std::vector<Figure> sorted = ratios_;
  std::ranges::sort(sorted, {}, &Figure::value);
  const auto under = [&](double ratio) {
    return std::ranges::lower_bound(sorted, ratio, {}, &Figure::value) - sorted.begin();
  };
  const std::ptrdiff_t count = std::ssize(sorted), level = count - under(kLevel);
  std::string text = formatted(
      "\nOf {} cases with a peer, {} ({:.1f}%) reach {}x its speed, and {} are under {}x.\n", count,
      level, 100 * static_cast<double>(level) / static_cast<double>(count), kLevel, under(kCliff),
      kCliff);
  for (const Figure& figure : std::span(sorted).first(std::min(under(kLevel), kMostShown))) {
    text += formatted("  {:.3f}  {}\n", figure.value, printable(figure.case_name));
  }
  return text;
}

std::string Summary::workload_totals() const {
  if (logged_calls_ == 0 || totals_.empty()) return "";
  std::string text = "\nThe workload, with each case weighted by its calls:\n";
  for (const auto& [driver, total] : totals_) {
    text += formatted("  {}: {:.3f} ms for {:.0f} of {:.0f} calls\n", printable(driver),
                      total.seconds * 1e3, total.calls, logged_calls_);
  }
  return text;
}

}  // namespace wavemm::bench
