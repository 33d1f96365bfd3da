#include "tests/conformance/child.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <vector>

namespace wavemm::conformance {
namespace {

constexpr const char* kFreshVariable = "WAVEMM_TEST_IS_FRESH";
constexpr unsigned kSecondsUntilHung = 120;

// A child must say this as well as end well: a test that skips, or is not found, also returns 0.
constexpr std::string_view kPassed = "[  PASSED  ] 1 test";

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

}  // namespace

Child::Child(const std::function<void()>& start) {
  std::fflush(nullptr);
  if (output_ != nullptr) id_ = fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "start a process");
  if (id_ > 0) return;
  dup2(fileno(output_.get()), STDOUT_FILENO);
  dup2(fileno(output_.get()), STDERR_FILENO);
  alarm(kSecondsUntilHung);
  start();
  std::fflush(nullptr);
  _exit(0);
}

Child Child::forked(const std::function<void()>& body) {
  return Child([&] {
    EXPECT_NO_THROW(body());
    if (!testing::Test::HasFailure()) std::fwrite(kPassed.data(), 1, kPassed.size(), stdout);
  });
}

Child Child::fresh(const std::map<std::string, std::string>& environment) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  std::vector<std::string> arguments{
      std::filesystem::read_symlink("/proc/self/exe"),
      std::string("--gtest_filter=") + test.test_suite_name() + "." + test.name()};

  std::vector<std::string> variables{std::string(kFreshVariable) + "=1"};
  for (const auto& [name, value] : environment) variables.emplace_back(name + "=").append(value);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    // GoogleTest's own would shard the one test away.
    if (variable.starts_with("GTEST_")) continue;
    if (!environment.contains(variable.substr(0, variable.find('='))))
      variables.push_back(variable);
  }
  const std::vector<char*> argv = c_strings(arguments);
  const std::vector<char*> envp = c_strings(variables);
  return Child([&] { execve(argv[0], argv.data(), envp.data()); });
}

bool Child::is_fresh() { return std::getenv(kFreshVariable) != nullptr; }

testing::AssertionResult Child::succeeds() {
  int status = -1;
  waitpid(id_, &status, 0);
  const int file = fileno(output_.get());
  std::string output(lseek(file, 0, SEEK_END), '\0');
  const bool read = pread(file, output.data(), output.size(), 0) >= 0;
  if (status == 0 && read && output.find(kPassed) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  const bool hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
  return testing::AssertionFailure() << (hung ? "the child hung" : "the child failed")
                                     << ", with wait status " << status << " and this output:\n"
                                     << output;
}

}  // namespace wavemm::conformance
