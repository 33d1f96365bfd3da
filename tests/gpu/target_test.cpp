#include "gpu/target.hpp"

#include <gmock/gmock.h>

#include "core/error.hpp"
#include "problems.hpp"

namespace wavemm::gpu {
namespace {

TEST(Target, ParsesItsOwnName) {
  for (const std::string& arch : every_arch()) {
    const Target target = Target::parse(arch);
    EXPECT_EQ(Target::parse(target.name()).name(), target.name());
    EXPECT_EQ(Target::parse(target.name()).wave_size, target.wave_size);
  }
}

TEST(Target, ReadsNamesAsDriversAndUsersWriteThem) {
  const Target mi300 = Target::parse("gfx942:sramecc+:xnack-");
  EXPECT_EQ(mi300.processor, "gfx942:sramecc+:xnack-");
  EXPECT_EQ(mi300.family, Family::cdna);
  EXPECT_EQ(mi300.wave_size, 64);
  EXPECT_EQ(Target::parse("GFX90A").number, 0x90a);
  EXPECT_EQ(Target::parse("gfx1201:wave64").processor, "gfx1201");
  EXPECT_EQ(Target::parse("sm_90").name(), "sm_90a");
  EXPECT_EQ(Target::parse("gfx1030").family, Family::plain);
  EXPECT_TRUE(Target::parse("sm_121").has_matrix_unit(Type::bf16));
  EXPECT_FALSE(Target::parse("sm_75").supported());
}

TEST(Target, RefusesOtherNames) {
  for (const std::string& name :
       std::vector<std::string>{"", "1100", "gfx", "gfx1100 -o x", "sm_80:xnack-", "gfx942:wave64",
                                "gfx1100\n", std::string(100000, 'g')}) {
    EXPECT_THAT([&] { Target::parse(name); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("arch is")));
  }
}

}  // namespace
}  // namespace wavemm::gpu
