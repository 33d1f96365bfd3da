#include "bench/output/console.hpp"

#include <unistd.h>

#include <iostream>

#include "bench/input/workload.hpp"
#include "bench/output/csv.hpp"
#include "core/formatted.hpp"

namespace wavemm::bench {

Console::Console(std::span<const Case> cases, std::span<const std::string> drivers,
                 const DeviceInfo& device, bool latency, bool csv)
    : table_(cases, drivers, device, latency), summary_(device), csv_(csv), count_(cases.size()) {
  if (csv) {
    std::cerr << describe(device) << '\n';
  } else {
    std::cout << table_.header() << std::flush;
  }
}

void Console::show_progress(const std::string& activity) {
  constexpr std::size_t kNarrowestTerminal = 72;  // A line that wrapped could not be erased.
  clear_progress();
  progress_shown_ = isatty(STDERR_FILENO) != 0;
  if (progress_shown_) std::cerr << printable(activity).substr(0, kNarrowestTerminal);
}

void Console::clear_progress() {
  if (std::exchange(progress_shown_, false)) std::cerr << "\r\x1b[K";
}

void Console::starting(const Case& test) {
  if (done_ == 0) start_ = std::chrono::steady_clock::now();
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
  const std::string left =
      done_ == 0 ? ""
                 : formatted(", about {:.0f} s left", spent.count() * (count_ - done_) / done_);
  show_progress(formatted("[{}/{}{}] {}", done_ + 1, count_, left, test.name));
}

void Console::ended(const Case& test, std::span<const Result> results) {
  clear_progress();
  ++done_;
  summary_.note(test, results);
  if (!csv_) std::cout << table_.rows(test, results);
  for (std::size_t i = 0; csv_ && i < results.size(); ++i) {
    const Result& result = results[i];
    if (result.status == Status::ok)
      std::cout << csv_lines(test, result, i, test.named || results.size() > 1);
    if (result.message.empty()) continue;
    std::cerr << printable(formatted("{}, {}: {}", test.name, result.driver, remark(result))) +
                     '\n';
  }
  std::cout << std::flush;
}

void Console::finish() { (csv_ ? std::cerr : std::cout) << summary_.text(); }

}  // namespace wavemm::bench
