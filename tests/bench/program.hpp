#pragma once

#include <fcntl.h>
#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "tests/bench/scratch.hpp"

namespace wavemm::bench {

using Words = std::vector<std::string>;

/// Runs the real program.
class ProgramTest : public testing::Test {
 protected:
  explicit ProgramTest(Words always = {}) : always_(std::move(always)) {}

  /// Returns the exit status, and fills `output` and `lines`.
  int run(Words words) {
    words.insert(words.begin(), always_.begin(), always_.end());
    words.insert(words.begin(), program);
    words.insert(words.begin(), variables.begin(), variables.end());
    words.insert(words.begin(), "env");
    if (std::ranges::count(words, "--json") == 0)
      words.insert(words.end(), {"--json", scratch.path("json")});
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const std::string log = scratch.write("output", "");
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    int status = -1;
    if (posix_spawnp(&child, "env", &actions, nullptr, arguments.data(), environ) == 0) {
      waitpid(child, &status, 0);
    }
    posix_spawn_file_actions_destroy(&actions);

    output = scratch.read("output");
    std::istringstream json(scratch.read("json"));
    lines.clear();
    for (std::string line; std::getline(json, line);) lines.push_back(nlohmann::json::parse(line));
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  [[nodiscard]] Words column(const char* key) const {
    Words values;
    for (const nlohmann::json& line : lines) {
      const nlohmann::json& value = line.at(key);
      values.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    }
    return values;
  }

  /// Each run must stop before it writes any results, and give its reason.
  void expect_refused(const std::vector<std::pair<Words, std::string>>& runs) {
    for (const auto& [words, reason] : runs) {
      EXPECT_EQ(run(words), 2) << reason;
      EXPECT_THAT(output, testing::HasSubstr(reason));
      EXPECT_FALSE(std::filesystem::exists(scratch.path("json")));
    }
  }

  Scratch scratch;
  std::string program = WAVEMM_BENCH;
  Words variables;  ///< NAME=value, added to the program's environment.
  std::string output;
  std::vector<nlohmann::json> lines;

 private:
  Words always_;
};

}  // namespace wavemm::bench
