#include "cpu/machine.hpp"

#include <gmock/gmock.h>
#include <sched.h>

#include <cstdlib>
#include <map>
#include <optional>
#include <thread>
#include <wavemm/wavemm.hpp>

namespace wavemm::cpu {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Starts with none of the back end's variables set, and puts them back.
class Environment : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"WAVEMM_CPU_ISA", "WAVEMM_NUM_THREADS", "OPENBLAS_NUM_THREADS",
                             "MKL_NUM_THREADS", "OMP_NUM_THREADS"}) {
      const char* value = std::getenv(name);
      before_[name] = value != nullptr ? std::optional<std::string>(value) : std::nullopt;
      unsetenv(name);
    }
  }

  void TearDown() override {
    for (const auto& [name, value] : before_)
      value ? set(name, *value) : void(unsetenv(name.c_str()));
  }

  static void set(const std::string& name, const std::string& value) {
    setenv(name.c_str(), value.c_str(), 1);
  }

 private:
  std::map<std::string, std::optional<std::string>> before_;
};

TEST_F(Environment, EachThreadVariableOverridesTheNext) {
  EXPECT_EQ(thread_limit(16), 16);
  int threads = 1;
  for (const char* name :
       {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "WAVEMM_NUM_THREADS"}) {
    set(name, std::to_string(++threads));
    EXPECT_EQ(thread_limit(16), threads) << name;
    EXPECT_EQ(thread_limit(1), 1) << name;
  }
}

TEST_F(Environment, OtherLibrariesVariablesAreReadLeniently) {
  set("OPENBLAS_NUM_THREADS", "0");
  set("MKL_NUM_THREADS", "all");
  set("OMP_NUM_THREADS", "3,2");
  EXPECT_EQ(thread_limit(16), 3);
}

TEST_F(Environment, ABadThreadCountIsNamed) {
  for (const char* value : {"0", "-2", "four", "4 ", "99999999999"}) {
    set("WAVEMM_NUM_THREADS", value);
    EXPECT_THAT(detect_machine,
                ThrowsMessage<Error>(AllOf(HasSubstr("WAVEMM_NUM_THREADS"), HasSubstr(value))));
  }
}

TEST_F(Environment, ThePathIsTheFastestUnlessForced) {
  const std::vector<InstructionSet> usable = usable_instruction_sets();
  EXPECT_EQ(detect_machine().isa.name, usable.front().name);
  for (const InstructionSet& isa : usable) {
    set("WAVEMM_CPU_ISA", std::string(isa.name));
    EXPECT_EQ(detect_machine().isa.name, isa.name);
  }
}

TEST_F(Environment, ABadPathIsNamedWithTheChoices) {
  set("WAVEMM_CPU_ISA", "mmx");
  EXPECT_THAT(detect_machine, ThrowsMessage<Error>(AllOf(HasSubstr("WAVEMM_CPU_ISA is 'mmx'"),
                                                         HasSubstr("portable"))));
}

void pin_to_this_cpu() {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
}

TEST(Affinity, TheProcessesMaskCountsAndAPinnedThreadsDoesNot) {
  const int cpus = usable_cpus();
  std::thread([&] {
    pin_to_this_cpu();
    EXPECT_EQ(usable_cpus(), cpus);
  }).join();

  cpu_set_t before;
  ASSERT_EQ(sched_getaffinity(0, sizeof(before), &before), 0);
  pin_to_this_cpu();
  EXPECT_EQ(usable_cpus(), 1);
  sched_setaffinity(0, sizeof(before), &before);
}

}  // namespace
}  // namespace wavemm::cpu
