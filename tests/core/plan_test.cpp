#include "core/plan.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <wavemm/wavemm.hpp>

namespace wavemm {
namespace {

TEST(Plan, PrintsAsOneLineAndParsesBack) {
  const Plan plan{.kernel = Kernel::hopper,
                  .tile_m = 128,
                  .tile_n = 256,
                  .tile_k = 64,
                  .stages = 4,
                  .cluster_m = 2,
                  .cluster_n = 1,
                  .band = 8,
                  .split_k = 3};
  const std::string text =
      "kernel=hopper tile_m=128 tile_n=256 tile_k=64 stages=4 cluster_m=2 cluster_n=1 band=8 "
      "split_k=3";
  EXPECT_EQ(to_string(plan), text);
  EXPECT_EQ(parse_plan(text), plan);
}

TEST(Plan, TakesAnyOrderAndSpacing) {
  EXPECT_EQ(parse_plan("  threads=2\tkernel=direct\r\n"),
            (Plan{.kernel = Kernel::direct, .threads = 2}));
}

TEST(Plan, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "one kernel"},
      {"kernel=tiled kernel=hopper", "one kernel"},
      {"kernel=fast", "unknown kernel 'fast'"},
      {"kernel=tiled tile=3", "unknown field 'tile'"},
      {"kernel=tiled band", "'band' is not of the form"},
      {"kernel=tiled band=-1", "band is '-1'"},
      {"kernel=tiled band=2x", "band is '2x'"},
      {"kernel=tiled band=99999999999", "not a positive integer"},
      {"kernel=tiled band=1 band=2", "band is given twice"},
      {std::string(2000, ' '), "longer than"}};
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { parse_plan(entry.first); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(entry.second)));
  }
}

}  // namespace
}  // namespace wavemm
