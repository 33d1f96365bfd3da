// A wrong call returns a status and a message that names the argument, and leaves D alone.
#include <gmock/gmock.h>

#include <limits>
#include <thread>

#include "tests/conformance/fixture.hpp"

namespace wavemm::conformance {
namespace {

using testing::HasSubstr;

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();

const void* moved(const void* data, std::ptrdiff_t bytes) {
  return static_cast<const std::byte*>(data) + bytes;
}

/// Each mistake is made in `p` or `o`, which are otherwise a valid call.
class Errors : public OnBackend {
 protected:
  void SetUp() override {
    OnBackend::SetUp();
    if (IsSkipped()) return;
    trial_.emplace(*device, *stream, make_case(Family::f16, {24, 40, 32, 3}, {with_c_apart}));
    trial_->load(kIntegers);
    restore();
  }

  /// However many calls were refused, the next valid one works.
  void TearDown() override {
    if (trial_) {
      EXPECT_TRUE(trial_->passes());
    }
  }

  void expect_refused(const std::string& cause, wavemm_status expected = WAVEMM_INVALID_ARGUMENT) {
    EXPECT_TRUE(trial_->was_refused(wavemm_matmul(&p, &o), expected, cause));
    EXPECT_TRUE(trial_->was_refused(wavemm_prepare(&p, &o), expected, cause));
    const auto visit = [](const wavemm_plan_info* plan, void*) { ADD_FAILURE() << plan->text; };
    EXPECT_TRUE(trial_->was_refused(wavemm_list_plans(&p, &o, visit, nullptr), expected, cause));
    restore();
  }

  /// Makes the mistake in each of a, b, c and d, and expects `field` to be named with it.
  void expect_refused_in_each(const std::string& field,
                              const std::function<void(wavemm_matrix&)>& mistake) {
    for (const auto& [name, matrix] :
         {std::pair{"a", &p.a}, {"b", &p.b}, {"c", &p.c}, {"d", &p.d}}) {
      mistake(*matrix);
      expect_refused(name + field);
    }
  }

  wavemm_problem p{};
  wavemm_options o{};

 private:
  void restore() {
    p = trial_->problem;
    o = trial_->options;
  }

  std::optional<Trial> trial_;
};
WAVEMM_INSTANTIATE(Errors, kHardware | kOneSimulator | kOpenclOnHostMemory);

TEST_P(Errors, NegativeSizes) {
  expect_refused_in_each(".rows", [](wavemm_matrix& x) { x.rows = -1; });
  expect_refused_in_each(".cols", [](wavemm_matrix& x) { x.cols = kLeast; });
  expect_refused_in_each(".batches", [](wavemm_matrix& x) { x.batches = -3; });
}

TEST_P(Errors, SizesThatDisagree) {
  --p.a.rows;
  expect_refused("a is 23x32");
  --p.b.rows;
  expect_refused("b is 31x40");
  --p.c.cols;
  expect_refused("c is 24x39");
  p.b.batches = 2;
  expect_refused("b.batches");
  p.a.batches = 0;
  expect_refused("a.batches");
}

TEST_P(Errors, LeadingDimensionTooSmall) {
  expect_refused_in_each(".row_stride", [](wavemm_matrix& x) { x.row_stride = x.cols - 1; });
  expect_refused_in_each(".col_stride", [](wavemm_matrix& x) {
    x.row_stride = 1;
    x.col_stride = x.rows - 1;
  });
}

TEST_P(Errors, NullOrMisalignedData) {
  expect_refused_in_each(".data", [](wavemm_matrix& x) { x.data = nullptr; });
  expect_refused_in_each(".data", [](wavemm_matrix& x) { x.data = moved(x.data, 1); });
}

TEST_P(Errors, ElementsOfDShareMemory) {
  p.d.batch_stride = 0;
  expect_refused("elements of d");
  p.d.batch_stride = p.d.row_stride * (p.d.rows - 1);
  expect_refused("elements of d");
  p.d.row_stride = 0;
  expect_refused("elements of d");
  p.d.col_stride = 2;
  expect_refused("elements of d");
}

TEST_P(Errors, DSharesElementsWithAnInput) {
  p.a.data = p.d.data;
  expect_refused("d shares elements with a");
  const std::int64_t last_of_d = p.d.batches * p.d.batch_stride - 1;
  p.b.data = moved(p.d.data, last_of_d * facts(Type::f16).bytes);
  expect_refused("d shares elements with b");
  p.c.data = moved(p.d.data, facts(Type::f16).bytes);
  expect_refused("d shares elements with c");
  p.c = p.d;
  p.c.batches = 1;
  expect_refused("d shares elements with c");
}

TEST_P(Errors, SizeOverflow) {
  expect_refused_in_each(" overflow", [](wavemm_matrix& x) { x.row_stride = kLargest; });
  expect_refused_in_each(" overflow", [](wavemm_matrix& x) { x.col_stride = kLeast; });
  expect_refused_in_each(" overflow", [](wavemm_matrix& x) { x.batch_stride = kLargest / 2; });
  p.a.rows = p.c.rows = p.d.rows = kLargest;
  expect_refused("d overflow");
  p.a.cols = p.b.rows = kLargest;
  p.a.col_stride = p.b.row_stride = 0;
  expect_refused("a overflow");
}

TEST_P(Errors, TypesThatAreUnknownOrDoNotMix) {
  expect_refused_in_each(".type", [](wavemm_matrix& x) { x.type = 0; });
  expect_refused_in_each(".type", [](wavemm_matrix& x) { x.type = 1000; });
  expect_refused_in_each(".flags", [](wavemm_matrix& x) { x.flags = 1U << 31; });
  p.b.type = WAVEMM_BF16;
  expect_refused("b.type", WAVEMM_UNSUPPORTED);
  p.c.type = WAVEMM_BF16;
  expect_refused("c.type", WAVEMM_UNSUPPORTED);
  p.c.type = p.d.type = WAVEMM_F64;
  expect_refused("d.type", WAVEMM_UNSUPPORTED);
}

TEST_P(Errors, WrongOptions) {
  p.size = 0;
  expect_refused("problem.size");
  o.size = 0;
  expect_refused("options.size");
  o.backend = -1;
  expect_refused("backend");
  o.backend = 1000;
  expect_refused("backend");
  o.workspace_bytes = 1;
  expect_refused("workspace is null");
}

TEST_P(Errors, MalformedPlans) {
  const std::string endless(1 << 20, 'k');
  for (const char* text :
       {"", "fast", "kernel=magic", "tile_m=64", "kernel=tiled kernel=direct",
        "kernel=tiled colour=3", "kernel=tiled tile_m=-64", "kernel=tiled tile_m=64k",
        "kernel=tiled tile_m=99999999999", "kernel={}%n", endless.c_str()}) {
    o.plan = text;
    expect_refused("plan");
  }
}

TEST_P(Errors, NullArguments) {
  EXPECT_EQ(wavemm_matmul(nullptr, &o), WAVEMM_INVALID_ARGUMENT);
  EXPECT_THAT(wavemm_last_error(), HasSubstr("problem is null"));
  EXPECT_EQ(wavemm_list_plans(&p, &o, nullptr, nullptr), WAVEMM_INVALID_ARGUMENT);
  EXPECT_THAT(wavemm_last_error(), HasSubstr("visit is null"));
}

TEST_P(Errors, EachThreadKeepsItsOwnMessage) {
  p.a.rows = -1;
  ASSERT_EQ(wavemm_matmul(&p, &o), WAVEMM_INVALID_ARGUMENT);
  std::thread([] { wavemm_matmul(nullptr, nullptr); }).join();
  EXPECT_THAT(wavemm_last_error(), HasSubstr("a.rows"));
}

/// Mistakes about where memory lies.
using GpuErrors = Errors;
WAVEMM_INSTANTIATE(GpuErrors, kCards);

TEST_P(GpuErrors, HostMemoryOnTheGpu) {
  const std::vector<f16> host(1 << 14);
  expect_refused_in_each(".data is in host memory",
                         [&](wavemm_matrix& x) { x.data = host.data(); });
}

TEST_P(GpuErrors, GpuMemoryOnTheCpu) {
  o.backend = WAVEMM_BACKEND_CPU;
  expect_refused(".data is in GPU memory");

  std::vector<f16> host(1 << 14);
  o.backend = WAVEMM_BACKEND_AUTO;
  p.d.data = host.data();
  expect_refused("a.data is in GPU memory");
}

}  // namespace
}  // namespace wavemm::conformance
