// A program of its own, since only a process's first call opens the driver.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <wavemm/wavemm.hpp>

namespace wavemm {
namespace {

bool multiplies() {
  const float a = 2, b = 3;
  float d = 0;
  matmul(row_major(&a, 1, 1), row_major(&b, 1, 1), row_major(&d, 1, 1));
  return d == 6;
}

TEST(FirstCall, AChildForkedWhileItOpensTheDriverCanMultiplyOnTheCpu) {
  const std::jthread first([] { EXPECT_TRUE(multiplies()); });
  usleep(100'000);
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(multiplies() ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace wavemm
