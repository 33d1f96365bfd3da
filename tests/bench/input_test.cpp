#include <gmock/gmock.h>

#include <wavemm/wavemm.hpp>

#include "bench/input/command_line.hpp"
#include "bench/input/yaml.hpp"
#include "tests/bench/scratch.hpp"

namespace wavemm::bench {
namespace {

using harness::Type;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Case> cases_of(const std::string& text, const Settings& defaults = {}) {
  const Scratch scratch;
  return read_yaml(scratch.write("cases.yaml", text), defaults).cases;
}

CommandLine parsed(std::vector<const char*> words) {
  words.insert(words.begin(), "wavemm-bench");
  return parse_command_line(static_cast<int>(words.size()), words.data()).value_or(CommandLine{});
}

std::array<std::int64_t, 5> layout_of(const harness::Matrix& matrix) {
  return {matrix.rows, matrix.cols, matrix.row_stride, matrix.col_stride, matrix.batch_stride};
}

TEST(Input, FlagsDescribeTheProduct) {
  CommandLine line = parsed({"--plan", "x=1 y=2", "--plan", "z=3"});
  line.settings.merge(make_flag_parser()("-m 5 --sizen 6 -k 7 --transposeA T --lda 9 --ldd 8 "
                                         "--batch_count 2 --stride_b 50 -r bf16_r --d_type f32_r "
                                         "--alpha -0.5 --beta 2")
                          .settings);
  const Case test = make_case(line.settings, "here");
  EXPECT_EQ(test.name, "bf16-TN-5x6x7-b2");
  EXPECT_THAT(layout_of(test.product.a), ElementsAre(5, 7, 9, 1, 45));
  EXPECT_THAT(layout_of(test.product.b), ElementsAre(7, 6, 1, 7, 50));
  EXPECT_THAT(layout_of(test.product.c), ElementsAre(5, 6, 1, 5, 30));
  EXPECT_THAT(layout_of(test.product.d), ElementsAre(5, 6, 1, 8, 48));
  EXPECT_EQ(test.product.b.type, Type::bf16);
  EXPECT_EQ(test.product.c.type, Type::f32);
  EXPECT_EQ(test.product.compute, Type::f32);
  EXPECT_EQ(test.product.alpha, -0.5);
  EXPECT_EQ(test.product.beta, 2);
  EXPECT_THAT(test.plans, ElementsAre("x=1 y=2", "z=3"));
}

TEST(Input, VerifyIsBareOrTakesAValue) {
  EXPECT_FALSE(parsed({}).run.verify);
  EXPECT_TRUE(parsed({"--verify"}).run.verify);
  EXPECT_TRUE(parsed({"-v", "-m", "8"}).run.verify);
  EXPECT_TRUE(parsed({"--verify", "1"}).run.verify);
  EXPECT_FALSE(parsed({"-v", "0"}).run.verify);
}

TEST(Input, KeysOverrideFlags) {
  const auto cases = cases_of("- {M: 3, plan: a}\n- {plan: [b, c]}\n- {}\n",
                              parsed({"-m", "9", "--plan", "d"}).settings);
  ASSERT_EQ(cases.size(), 3);
  EXPECT_EQ(cases[0].product.d.rows, 3);
  EXPECT_EQ(cases[1].product.d.rows, 9);
  EXPECT_THAT(cases[0].plans, ElementsAre("a"));
  EXPECT_THAT(cases[1].plans, ElementsAre("b", "c"));
  EXPECT_THAT(cases[2].plans, ElementsAre("d"));
}

TEST(Input, FilesFromOtherEditorsReadAlike) {
  for (const char* text : {"- {M: 3, N: 4, transB: T}", "\xef\xbb\xbf- {M: 3, N: 4, transB: T}\r\n",
                           "# note\r\n- m: 3  # rows\r\n  n: '4'\r\n\r\n  TRANSB: t\r\n",
                           "---\n- {M: 3, N: 4, transB: T}\n---\n"}) {
    const auto cases = cases_of(text);
    ASSERT_EQ(cases.size(), 1) << text;
    EXPECT_EQ(cases[0].name, "f32-NT-3x4x128") << cases[0].fault;
  }
}

TEST(Input, ABadCaseNamesItsLineAndCauseAndSparesTheOthers) {
  for (const auto& [item, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{M: -1}", "m is '-1'"},
           {"{K: 12x}", "k is '12x'"},
           {"{N: }", "n needs one value"},
           {"{M: [1, 2]}", "m needs one value"},
           {"{M: 1, sizem: 2}", "m is given twice"},
           {"{function: axpy}", "function is 'axpy'"},
           {"{a_type: xf32_r}", "a_type is 'xf32_r'"},
           {"{M: 9, lda: 8}", "lda is '8', but must be at least 9"},
           {"{batch_count: 2, stride_d: 1}", "stride_d is '1'"},
           {"{alpha: nan}", "alpha is 'nan'"},
           {"{precision: i8_r, beta: 0.5}", "beta is '0.5'"},
           {"{M: 99999999999, K: 99999999999}", "operand a spans"},
           {"{M: 1]", "not YAML"},
           {"{M: 1", "not YAML"},
           {"{init: gauss}", "initialization is 'gauss'"},
           {"17", "a case must be a map"}}) {
    const auto cases = cases_of("- {}\n- " + item + "\n- {}\n");
    ASSERT_EQ(cases.size(), 3);
    EXPECT_THAT(cases[1].fault, HasSubstr("cases.yaml:2: " + cause));
    EXPECT_EQ(cases[0].fault + cases[2].fault, "");
  }
}

TEST(Input, ABadFileIsRefused) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"# nothing\n", "has no cases"},
           {"\n[{M: 1]\n", ":2: not YAML"},
           {"Tests: []\n", "expected a flat list"},
           {std::string(5 << 20, '#'), "over the limit"}}) {
    EXPECT_THAT([&file = text] { cases_of(file); },
                testing::ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

TEST(Input, TheShippedFilesAreUnderstood) {
  for (const char* file :
       {"/suites/cpu.yaml", "/suites/cpu-untuned.yaml", "/suites/gpu.yaml", "/bench/demo.yaml"}) {
    for (const Case& test : read_yaml(WAVEMM_SOURCE_DIR + std::string(file), {}).cases) {
      EXPECT_EQ(test.fault, "");
      EXPECT_NE(test.family(), "") << test.name;
    }
  }
}

}  // namespace
}  // namespace wavemm::bench
