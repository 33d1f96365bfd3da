#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/timing/timing.hpp"

namespace wavemm::bench {

enum class Status : std::uint8_t { ok, unsupported, failed };

constexpr const char* name_of(Status status) {
  constexpr std::array kNames{"ok", "unsupported", "failed"};
  return kNames[static_cast<std::size_t>(status)];
}

inline Status status_of(const Error& error) {
  return error.status() == WAVEMM_UNSUPPORTED ? Status::unsupported : Status::failed;
}

/// What became of one contestant in one case.
struct Result {
  std::string driver;
  std::optional<std::string> requested_plan;  ///< None for the driver's own choice.
  Status status = Status::ok;
  std::string message;  ///< Why the status is not ok, or what was run instead.
  std::string plan;
  int solution_index = 0;  ///< See Solution.
  std::optional<Timing> timing;
  std::optional<double> ratio;           ///< The best peer's time over this one; only for wavemm.
  std::optional<double> error;           ///< See harness::Verdict.
  std::optional<double> relative_error;  ///< See harness::Reference.
  std::optional<double> first_call_seconds, host_seconds;
  bool saved = false;               ///< To the tuning file.
  std::vector<KernelInfo> kernels;  ///< Only from --compile-only.
};

}  // namespace wavemm::bench
