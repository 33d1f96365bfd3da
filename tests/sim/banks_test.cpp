#include <functional>

#include "gpu.hpp"

namespace wavemm::sim {
namespace {

using Conflicts = std::pair<int, int>;  // Of the write, and of the read.

/// Lanes with a negative offset stay idle.
Conflicts conflicts(const std::string& name, const std::string& size,
                    const std::function<int(int)>& offset_of) {
  const Gpu gpu(name);
  const Memory offsets(64);
  const Memory out(8);
  for (int lane = 0; lane < 64; ++lane) offsets[lane] = offset_of(lane);
  Shape shape = threads(gpu.wave());
  shape.shared_bytes = 32768;
  const Outcome outcome = gpu.run("banks_" + size, shape, {offsets.ints(), out.ints()});
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_EQ(outcome.statistics.shared_instructions, 2);
  return {outcome.statistics.write_conflicts, outcome.statistics.read_conflicts};
}

auto stride(int bytes) {
  return [=](int lane) { return lane * bytes; };
}

/// Lane 0 and one other, in the same bank.
auto with_lane_0(int other) {
  return [=](int lane) { return lane == 0 ? 0 : lane == other ? 256 : -1; };
}

class SimBanks : public OnGpu {};

ON_GPUS(SimBanks, "gfx1100", "gfx1201", "gfx1201_wave64", "gfx942", "gfx950", "sm_80");

TEST_P(SimBanks, NeighboursAndBroadcastsAreFree) {
  for (const int bytes : {1, 2, 4, 8, 16}) {
    EXPECT_EQ(conflicts(GetParam(), std::to_string(bytes), stride(bytes)), Conflicts(0, 0));
    EXPECT_EQ(conflicts(GetParam(), std::to_string(bytes), stride(0)), Conflicts(0, 0));
  }
  EXPECT_EQ(conflicts(GetParam(), "struct", stride(16)), Conflicts(0, 0));
  EXPECT_EQ(conflicts(GetParam(), "4", stride(260)), Conflicts(0, 0));
  EXPECT_EQ(conflicts(GetParam(), "16", stride(272)), Conflicts(0, 0));
}

TEST_P(SimBanks, OneBankTakesACycleForEachLane) {
  const int wave = gpu.wave();
  for (const int bytes : {1, 2, 4, 8, 16}) {
    const int cycles = wave * std::max(bytes, 4) / 128;
    EXPECT_EQ(conflicts(GetParam(), std::to_string(bytes), stride(256)),
              Conflicts(wave - cycles, wave - (GetParam() == "gfx950" ? cycles / 2 : cycles)));
  }
}

TEST_P(SimBanks, VectorsStayWhole) {
  const Memory memory(4);
  const Outcome outcome =
      gpu.run("banks_parts", threads(gpu.wave()), {memory.ints(), memory.ints()});
  EXPECT_EQ(outcome.statistics.shared_instructions, 2);
  EXPECT_EQ(outcome.statistics.bank_conflicts(), 0);
}

TEST_P(SimBanks, LanesMeetAgainAfterABranchAndBlocksAddUp) {
  const Outcome outcome =
      gpu.run("banks_after_branch", {.block{32, 1, 1}, .grid{50, 1, 1}, .host_threads = 3}, {});
  EXPECT_EQ(outcome.statistics.shared_instructions, 100);
  EXPECT_EQ(outcome.statistics.write_conflicts, 50);
}

TEST(SimBankGroups, AreThosePublishedForWideReads) {
  const auto partners = [](const char* gpu, const char* size) {
    std::vector<int> lanes;
    for (int lane = 1; lane < 64; ++lane) {
      if (conflicts(gpu, size, with_lane_0(lane)).second != 0) lanes.push_back(lane);
    }
    return lanes;
  };
  using testing::ElementsAre;
  EXPECT_THAT(partners("gfx1100", "16"), ElementsAre(1, 2, 3, 20, 21, 22, 23));
  EXPECT_THAT(partners("gfx942", "16"), ElementsAre(1, 2, 3, 20, 21, 22, 23));
  EXPECT_THAT(partners("gfx950", "16"),
              ElementsAre(1, 2, 3, 12, 13, 14, 15, 20, 21, 22, 23, 24, 25, 26, 27));
  EXPECT_THAT(partners("gfx1201", "16"), ElementsAre(1, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(partners("sm_80", "16"), ElementsAre(1, 2, 3, 4, 5, 6, 7));
  EXPECT_EQ(conflicts("gfx942", "16", with_lane_0(7)), Conflicts(1, 0));
  EXPECT_EQ(conflicts("gfx950", "4", stride(128)), Conflicts(62, 31));
}

TEST(SimBankGroups, AsynchronousCopiesAreWrites) {
  const Memory memory(4);
  const auto writes = [&](int bytes_apart) {
    return Gpu("sm_80")
        .run("copy_async", threads(32), {memory.ints(), memory.ints(), 16, bytes_apart})
        .statistics.write_conflicts;
  };
  EXPECT_EQ(writes(16), 0);
  EXPECT_EQ(writes(32), 4);
}

}  // namespace
}  // namespace wavemm::sim
