#pragma once

#include <vector>

#include "bench/drivers/driver.hpp"
#include "bench/result.hpp"

namespace wavemm::bench {

/// A driver's own choice for a case, or one plan or solution that was asked for.
struct Contestant {
  Contestant(Driver& its_driver, Request its_request);

  [[nodiscard]] bool running() const { return result.status == Status::ok; }

  /// Whether a call changes the C of the next.
  [[nodiscard]] bool overwrites_c() const;

  void retire(Status status, const std::string& message);

  /// Takes a step, unless an earlier one went wrong.
  template <class Step>
  void attempt(const Step& step) {
    try {
      if (running()) step();
    } catch (const Error& error) {
      retire(status_of(error), error.what());
    }
  }

  /// One for each plan or solution that the driver lists.
  [[nodiscard]] std::vector<Contestant> alternatives() const;

  /// Fills `candidates`, which may compile kernels.
  void prepare();

  Driver* driver;
  Request request;
  Result result;
  std::vector<Solution> candidates;
  struct Finalist {
    Solution solution;
    Replay replay;
  };
  /// All are timed in the contest itself, since a heat under other conditions may rank them
  /// wrongly. After it, the fastest alone is left.
  std::vector<Finalist> finalists;

 private:
  [[nodiscard]] std::vector<Solution> solutions(int most) const;
};

}  // namespace wavemm::bench
