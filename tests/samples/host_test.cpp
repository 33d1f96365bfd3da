#include "samples/fragments/host.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <stdexcept>

namespace samples {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(SampleHost, OneWrongElementFails) {
  constexpr int kTerms = 4096;
  const Matrix expected = product(random_matrix(70, kTerms), random_matrix(kTerms, 3));
  // With an error for each pair of types. The elements are about 20, and their terms about 0.25.
  const std::pair<Tolerance, double> cases[] = {{{kTerms, 24, 8}, 1},
                                                {{kTerms, 24, 11}, 0.1},
                                                {{kTerms, 24, 24}, 0.01},
                                                {{kTerms, 53, 53}, 1e-10}};
  for (const auto& [tolerance, error] : cases) {
    EXPECT_EQ(find_errors(expected.values, expected, tolerance), "");
    for (const double wrong : {expected(69, 1) + error, 0.0, std::nan("")}) {
      Matrix result = expected;
      result(69, 1) = wrong;
      EXPECT_THAT(find_errors(result.values, expected, tolerance),
                  HasSubstr("1 of 210 elements; (69, 1)"));
    }
  }
}

TEST(SampleHost, TakesAllSizesOrNone) {
  const std::vector<Size> sizes{{"M", 100, 10}, {"N", 200, 20, 2}};
  EXPECT_THAT(parse_sizes({}, sizes, false), ElementsAre(100, 200));
  EXPECT_THAT(parse_sizes({}, sizes, true), ElementsAre(10, 20));
  EXPECT_THAT(parse_sizes({"1", "1000000"}, sizes, true), ElementsAre(1, 1000000));
  EXPECT_THAT([&] { parse_sizes({"--help"}, sizes, true); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("these sizes: M N")));
  for (const char* bad : {"1", "-3", "", "4x", "2.5", "1000001", "99999999999"}) {
    EXPECT_THAT([&] { parse_sizes({"5", bad}, sizes, true); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("N must be a whole number from 2")));
  }
}

}  // namespace
}  // namespace samples
