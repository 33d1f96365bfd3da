#include "core/shared_library.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>
#include <wavemm/wavemm.hpp>

namespace wavemm {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Names = std::vector<std::string>;

TEST(SharedLibrary, PrefersACopyThatIsLoaded) {
  EXPECT_THAT(SharedLibrary(Names{"libanl.so.1", "libc.so.6"}, "").path(), HasSubstr("libc.so.6"));
}

TEST(SharedLibrary, SaysWhatToInstall) {
  EXPECT_THAT(
      [] { SharedLibrary(Names{"libabsent.so.9"}, "install absent"); },
      ThrowsMessage<Error>(AllOf(HasSubstr("install absent"), HasSubstr("libabsent.so.9"))));
  void (*function)() = nullptr;
  EXPECT_THAT([&] { SharedLibrary(Names{"libc.so.6"}, "upgrade").bind(function, "too_new"); },
              ThrowsMessage<Error>(AllOf(HasSubstr("upgrade"), HasSubstr("lacks too_new"))));
}

TEST(SharedLibrary, SaysWhyAFileThatExistsDoesNotLoad) {
  EXPECT_THAT([] { SharedLibrary(Names{"libabsent.so.9", "/dev/null"}, ""); },
              ThrowsMessage<Error>(testing::Not(HasSubstr("libabsent"))));
}

TEST(SharedLibrary, FindsALoadedOneByItsWholeStem) {
  EXPECT_THAT(loaded_library("libc"), testing::EndsWith("/libc.so.6"));
  EXPECT_EQ(loaded_library("libstd"), "");
  EXPECT_EQ(loaded_library("ld"), "") << "ld-linux has a dash, but no hash";
}

}  // namespace
}  // namespace wavemm
