// The hip back end, from the public interface down to the calls that a mock of HIP receives.
#include <malloc.h>

#include <filesystem>

#include "core/shared_library.hpp"
#include "gpu/drivers/hip.hpp"
#include "harness/device.hpp"
#include "tests/gpu/runtime/on_mock_hip.hpp"

namespace wavemm::gpu {
namespace {

namespace fs = std::filesystem;
using conformance::Child;
using testing::Each;
using testing::Field;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

void multiply_on_the_cpu() {
  const float a = 2, b = 3;
  float d = 0;
  matmul(row_major(&a, 1, 1), row_major(&b, 1, 1), row_major(&d, 1, 1));
  EXPECT_EQ(d, 6);
}

using Hip = OnMockHip;

TEST_F(Hip, AProductRunsWhereDLivesEvenIfHipIsLoadedLate) {
  in_a_process([] {
    multiply_on_the_cpu();
    EXPECT_EQ(loaded_library("libamdhip64"), "");
    hip().gpus = {{"gfx1100"}, {"gfx942:sramecc+:xnack-"}};
    ASSERT_EQ(WAVEMM_HIP(hipSetDevice)(1), hipSuccess);
    const Product product;
    ASSERT_EQ(WAVEMM_HIP(hipSetDevice)(0), hipSuccess);
    product.run();

    ASSERT_EQ(hip().launches.size(), 2);
    EXPECT_THAT(hip().launches[0].kernel, testing::HasSubstr("_f16_f32_"));
    EXPECT_EQ(hip().launches[0].first_argument, product.a.data);
    EXPECT_EQ(hip().launches[0].threads % 64, 0);
    EXPECT_GT(hip().launches[0].shared_bytes, 0);
    EXPECT_THAT(hip().launches[1].kernel, StartsWith("wavemm_reduce"));
    EXPECT_THAT(hip().launches, Each(Field(&mock::Launch::gpu, 1)));
    int current = -1;
    ASSERT_EQ(WAVEMM_HIP(hipGetDevice)(&current), hipSuccess);
    EXPECT_EQ(current, 0);
  });
}

/// Makes a million calls, no two of one shape, and expects the heap to stop growing.
void expect_no_leak(const std::function<void(std::int64_t, std::int64_t, std::int64_t)>& call) {
  constexpr int kCalls = 1'000'000, kSettled = 200'000, kFullPlanCache = 2 << 20;
  const auto heap = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  std::size_t settled = 0;
  for (std::int64_t i = 0; i < kCalls; ++i) {
    if (i == kSettled) settled = heap();
    const std::int64_t mixed = i * 618'033 % kCalls;
    call(1 + mixed % 100, 1 + mixed / 100 % 100, 1 + mixed / 10'000);
  }
  EXPECT_LE(heap(), settled + kFullPlanCache);
}

using SlowHip = OnMockHip;

TEST_F(SlowHip, AMillionShapesLeakNoMemoryOfTheHostOrTheGpu) {
  in_a_process([] {
    f16 *inputs = Product::allocate(512 * 512), *d = Product::allocate(512 * 512);
    expect_no_leak([&](std::int64_t m, std::int64_t n, std::int64_t k) {
      matmul(row_major(inputs, 200 + m, 300 + k), col_major(inputs, 300 + k, 200 + n),
             row_major(d, 200 + m, 200 + n));
      hip().launches.clear();
    });
  });
}

TEST(SlowCpu, AMillionShapesLeakNoMemory) {
  std::vector<float> inputs(100 * 100, 1), d = inputs;
  expect_no_leak([&](std::int64_t m, std::int64_t n, std::int64_t k) {
    matmul(row_major(inputs.data(), m, k), col_major(inputs.data(), k, n),
           row_major(d.data(), m, n));
  });
}

TEST_F(Hip, AProductOnTheCpuDoesNotStartItSoAChildMay) {
  in_a_process([] {
    const mock::State& loaded = hip();
    multiply_on_the_cpu();
    EXPECT_FALSE(loaded.started);
    EXPECT_TRUE(Child::forked([] { Product().run(); }).succeeds());
  });
}

TEST_F(Hip, AChildForkedAfterItsStartGetsAnErrorAndMayUseTheCpu) {
  in_a_process([] {
    hip();
    multiply_on_the_cpu();
    const Product product;
    EXPECT_TRUE(Child::forked([&] {
                  EXPECT_THAT([&] { product.run(); }, FailsWith(WAVEMM_UNAVAILABLE, "fork"));
                  multiply_on_the_cpu();
                }).succeeds());
  });
}

TEST_F(Hip, ListsItsGpusLessOneWithAnUnknownName) {
  in_a_process([] {
    hip().gpus = {{"amdgcnspirv"}, {"gfx90a:sramecc+:xnack-", 104}};
    const std::vector<DeviceInfo> found = devices(WAVEMM_BACKEND_HIP);
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(found[0].index, 1);
    EXPECT_EQ(found[0].name, "Mock 1");
    EXPECT_EQ(found[0].arch, "gfx90a:sramecc+:xnack-");
    EXPECT_EQ(found[0].units, 104);
    EXPECT_EQ(found[0].memory_bytes, 1 << 30);
    EXPECT_THAT(devices(), testing::Contains(Field(&DeviceInfo::name, "Mock 1")));
    EXPECT_THAT([] { Product().run(); }, FailsWith(WAVEMM_UNSUPPORTED, "amdgcnspirv"));
  });
}

TEST_F(Hip, WithNoGpuSaysWhatToCheck) {
  in_a_process([] {
    hip().gpus.clear();
    EXPECT_THAT([] { devices(WAVEMM_BACKEND_HIP); }, FailsWith(WAVEMM_UNAVAILABLE, "rocminfo"));
    EXPECT_EQ(devices().back().backend, WAVEMM_BACKEND_CPU);
    multiply_on_the_cpu();
  });
}

TEST_F(Hip, RefusesMemoryThatTheDeviceCannotReach) {
  in_a_process([] {
    hip().gpus = {{"gfx1100"}, {"gfx1100"}};
    Product product;
    const auto run = [&] { product.run(); };
    EXPECT_THAT([&] { product.run({.backend = WAVEMM_BACKEND_CPU}); },
                FailsWith(WAVEMM_INVALID_ARGUMENT, "d.data is in GPU memory"));
    std::vector<f16> on_host(Product::kM * Product::kK);
    product.a.data = on_host.data();
    EXPECT_THAT(run, FailsWith(WAVEMM_INVALID_ARGUMENT, "a.data is in host memory"));
    ASSERT_EQ(WAVEMM_HIP(hipSetDevice)(1), hipSuccess);
    product.a = Product().a;
    EXPECT_THAT(run, FailsWith(WAVEMM_INVALID_ARGUMENT, "a.data is on GPU 1"));
    EXPECT_THAT(hip().launches, IsEmpty());

    for (const auto allocate : {WAVEMM_HIP(hipHostMalloc), WAVEMM_HIP(hipMallocManaged)}) {
      void* memory = nullptr;
      ASSERT_EQ(allocate(&memory, on_host.size() * sizeof(f16), 0), hipSuccess);
      product.a.data = static_cast<f16*>(memory);
      EXPECT_NO_THROW(run());
    }
  });
}

TEST_F(Hip, ArchMustBeTheCards) {
  in_a_process([] {
    hip().gpus = {{"gfx942:sramecc+:xnack-"}};
    const Product product;
    for (const char* arch : {"gfx942", "GFX942:xnack-", "gfx942:sramecc+:xnack-"}) {
      EXPECT_NO_THROW(product.run({.arch = arch}));
    }
    for (const char* arch : {"gfx90a", "gfx942:xnack+", "sm_80"}) {
      EXPECT_THAT([&] { product.run({.arch = arch}); },
                  FailsWith(WAVEMM_INVALID_ARGUMENT, "which is gfx942"));
    }
  });
}

TEST_F(Hip, TheFirstCallMayBeInACapture) {
  in_a_process([] {
    const Product product;
    const auto stream = harness::open_device(devices(WAVEMM_BACKEND_HIP).at(0))->make_stream();
    const harness::Graph graph =
        stream->capture([&] { product.run({.stream = stream->handle()}); });
    EXPECT_EQ(hip().self_checks.size(), 1);
    EXPECT_THAT(hip().launches, IsEmpty());
    graph(*stream);
    EXPECT_THAT(hip().launches, Not(IsEmpty()));
    EXPECT_THAT(hip().launches, Each(Field(&mock::Launch::stream, stream->handle())));
  });
}

TEST_F(Hip, TheHarnessMovesDataAndTimesIt) {
  in_a_process([] {
    hip();
    const auto device = harness::open_device(devices(WAVEMM_BACKEND_HIP).at(0));
    const auto stream = device->make_stream();
    const harness::Buffer memory = device->allocate(4), host = device->allocate_host(4);
    const auto start = stream->record();
    stream->upload(memory.get(), "abc", 4);
    stream->fill(memory.get(), 'x', 2);
    stream->download(host.get(), memory.get(), 4);
    EXPECT_STREQ(reinterpret_cast<const char*>(host.get()), "xxc");
    EXPECT_GT(stream->record()->seconds_since(*start), 0);
  });
}

TEST_F(Hip, WithNoRoomForScratchAnotherPlanRuns) {
  in_a_process([] {
    const Product product;
    ASSERT_GT(plans(product.a, product.b, product.d).at(0).workspace_bytes, 0);
    hip().pools_are_full = true;
    product.run();
    EXPECT_EQ(hip().launches.size(), 1);
  });
}

TEST_F(Hip, KeepsOnePoolUntilADeviceReset) {
  in_a_process([] {
    Product().run();
    Product().run();
    EXPECT_EQ(hip().pools_made, 1);
    ASSERT_EQ(WAVEMM_HIP(hipDeviceReset)(), hipSuccess);
    Product().run();
    EXPECT_EQ(hip().pools_made, 2);
  });
}

TEST_F(Hip, RefusesAGridThatItCannotLaunch) {
  in_a_process([] {
    hip();
    for (const std::array<unsigned, 3> grid :
         {std::array{1U << 24, 1U, 1U}, {1, 1U << 16, 1}, {1, 1, 1U << 16}}) {
      const Launch launch{.grid = grid, .threads = 256};
      EXPECT_THAT([&] { hip::driver().launch(nullptr, launch, false, nullptr, nullptr); },
                  FailsWith(WAVEMM_UNSUPPORTED, "more than HIP can launch"));
    }
  });
}

TEST_F(Hip, ACacheFilledForTheBareNameServesACardWithFeatures) {
  in_a_process([] {
    const auto a = row_major<f16>(nullptr, Product::kM, Product::kK);
    const auto b = col_major<f16>(nullptr, Product::kK, Product::kN);
    compile(a, b, row_major<f16>(nullptr, Product::kM, Product::kN), {.arch = "gfx942"});
    EXPECT_EQ(loaded_library("libamdhip64"), "");
  });
  const auto compiled = files_in_the_cache();
  in_a_process([] {
    hip().gpus = {{"gfx942:sramecc+:xnack-", Target::parse("gfx942").typical_units}};
    Product().run();
  });
  EXPECT_EQ(files_in_the_cache(), compiled + 1) << "only the self-check's outcome is new";
}

class BundledHip : public testing::Test {
 protected:
  void SetUp() override {
    if (!Child::is_fresh()) need_compiler("gfx1100", hiprtc_for);
  }
};

TEST_F(BundledHip, IsUsedWithTheHiprtcBesideIt) {
  if (Child::is_fresh()) {
    const fs::path bundle = environment("BUNDLE");
    ASSERT_NE(dlopen((bundle / "libamdhip64-0123abcd.so").c_str(), RTLD_NOW), nullptr);
    EXPECT_EQ(devices(WAVEMM_BACKEND_HIP).at(0).name, "Mock 0");
    hiprtc_for(Target::parse("gfx1100"));
    EXPECT_EQ(loaded_library("libhiprtc"), bundle / "libhiprtc.so");
    return;
  }
  const Workshop bundle;
  fs::create_symlink(WAVEMM_MOCK_HIP, bundle.folder() / "libamdhip64-0123abcd.so");
  const fs::path hiprtc = fs::absolute(loaded_library("libhiprtc"));
  for (const fs::path& library : fs::directory_iterator(hiprtc.parent_path())) {
    if (!library.filename().string().starts_with("libamdhip64")) {
      fs::create_symlink(library, bundle.folder() / library.filename());
    }
  }
  for (const char* name : {"libhiprtc.so.6", "libhiprtc.so.7", "libhiprtc.so"})
    fs::remove(bundle.folder() / name);
  fs::create_symlink(hiprtc, bundle.folder() / "libhiprtc.so");
  EXPECT_TRUE(Child::fresh({{"BUNDLE", bundle.folder()}, {"WAVEMM_HIPRTC", ""}}).succeeds());
}

}  // namespace
}  // namespace wavemm::gpu
