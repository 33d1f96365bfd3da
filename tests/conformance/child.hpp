// Other processes, for what a test cannot do in its own: be first, be forked, or run out of memory.
#pragma once

#include <gtest/gtest.h>
#include <sys/types.h>

#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <string>

namespace wavemm::conformance {

/// A process that starts at once, and is ended if it hangs.
class Child {
 public:
  /// Runs `body` in a fork of this process. It succeeds if `body` records no failure.
  static Child forked(const std::function<void()>& body);

  /// Runs the current test from its start in a new process, where is_fresh() is true.
  static Child fresh(const std::map<std::string, std::string>& environment = {});

  static bool is_fresh();

  /// Waits for the end. A failure carries the process's output.
  [[nodiscard]] testing::AssertionResult succeeds();

 private:
  explicit Child(const std::function<void()>& start);

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> output_{std::tmpfile(), std::fclose};
  pid_t id_ = -1;
};

}  // namespace wavemm::conformance
