// The simulator as a user has it: kernels and their tests in one file.
#include "wavemm/sim/launch.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <numeric>
#include <thread>

#include "wavemm/wave/wave.hpp"

namespace wavemm::sim {
namespace {

constexpr int kWeights[] = {1, 10, 100};

template <int kSide>
__global__ void __launch_bounds__(kSide* kSide)
    transpose(const int* __restrict__ in, int* out, int weight) {
  __shared__ int tile[kSide][kSide + 1];
  const unsigned first = blockIdx.x * blockDim.x * blockDim.y;
  tile[threadIdx.y][threadIdx.x] = in[first + threadIdx.y * kSide + threadIdx.x];
  __syncthreads();
  out[first + threadIdx.y * kSide + threadIdx.x] =
      tile[threadIdx.x][threadIdx.y] * kWeights[weight];
}

__global__ void add(float* sum, float addend) { *sum += addend; }

__global__ void sum_segments(double* values) {
  double sum = values[threadIdx.x];
  for (int step = 1; step < 8; step *= 2)
    sum += __shfl_sync(~0U, sum, static_cast<int>(threadIdx.x) % 8 ^ step, 8);
  values[threadIdx.x] = sum;
}

__global__ void reverse_halves(float* values) {
  __shared__ wave::f16 halves[64];
  halves[threadIdx.x] = values[threadIdx.x];
  wave::synchronize_workgroup();
  values[threadIdx.x] = halves[63 - threadIdx.x];
}

__global__ void meet_unevenly() {
  if (threadIdx.x < 5) wave::synchronize_workgroup();
  wave::synchronize_workgroup();
}

bool transposes(unsigned blocks) {
  const Buffer<int> in(blocks * 256);
  const Buffer<int> out(blocks * 256);
  std::iota(in.begin(), in.end(), 0);
  launch(transpose<16>, blocks, dim3(16, 16), 0, in.data(), out.data(), 1);
  for (unsigned i = 0; i < out.size(); ++i) {
    if (out[i] != 10 * in[i / 256 * 256 + i % 16 * 16 + i / 16 % 16]) return false;
  }
  return true;
}

TEST(SimLaunch, RunsAKernel) { EXPECT_TRUE(transposes(37)); }

TEST(SimLaunch, SharesArraysOfClasses) {
  const Buffer<float> values(64);
  std::iota(values.begin(), values.end(), 0);
  launch(reverse_halves, 1, 64, 0, values.data());
  EXPECT_EQ(values[0], 63);
}

TEST(SimLaunch, TellsTheFragmentApisBarriersApart) {
  EXPECT_THROW(launch(meet_unevenly, 1, 32, 0), Fault);
}

TEST(SimLaunch, ShufflesWithinSegments) {
  const Buffer<double> values(32);
  std::iota(values.begin(), values.end(), 0);
  launch(sum_segments, 1, 32, 0, values.data());
  EXPECT_EQ(values[13], 8 + 9 + 10 + 11 + 12 + 13 + 14 + 15);
}

TEST(SimLaunch, ReportsTheLowestFaultyBlockOnAnyNumberOfThreads) {
  const Buffer<int> in(std::vector<int>(20 * 1024));
  const Buffer<int> out(40 * 1024);
  for (int threads = 1; threads <= 8; ++threads) {
    try {
      launch(transpose<32>, Options{40, dim3(32, 32), 0, {}, threads}, in.data(), out.data(), 0);
      ADD_FAILURE();
    } catch (const Fault& fault) {
      EXPECT_EQ(fault.kind(), FaultKind::out_of_bounds);
      EXPECT_STREQ(fault.what(),
                   "kernel wavemm::sim::transpose<32>: block (20, 0, 0): thread 0 reads 4 bytes at "
                   "offset 81920 of a buffer, which has 81920 bytes");
    }
  }
  EXPECT_EQ(launch(transpose<32>, 20, dim3(32, 32), 0, in.data(), out.data(), 0).bank_conflicts(),
            0);
}

TEST(SimLaunch, TouchesOnlyLiveBuffersAndDeclaredMemory) {
  static float sum = 1;
  EXPECT_THROW(launch(add, 1, 1, 0, &sum, 2), Fault);
  launch(add, Options{1, 1, 0, {{&sum, sizeof(sum), true, "sum"}}}, &sum, 2);
  EXPECT_EQ(sum, 3);
  float* freed = Buffer<float>(1).data();
  EXPECT_THROW(launch(add, 1, 1, 0, freed, 2), Fault);
  EXPECT_THROW(Buffer<float>(~Size{0} / 2), std::bad_alloc);
}

TEST(SimLaunch, KeepsItsArithmeticApartFromTheCallers) {
  const Buffer<float> sum(1, 1);
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  launch(add, 1, 1, 0, sum.data(), 0x1p-30F);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(sum[0], 1);
}

TEST(SimLaunch, ManyHostThreadsAtOnce) {
  std::atomic<int> right = 0;
  std::vector<std::thread> threads(8);
  for (auto& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 20; ++i) right += transposes(5);
    });
  }
  for (auto& thread : threads) thread.join();
  EXPECT_EQ(right, 160);
}

TEST(SimLaunch, ForkedChildLaunchesToo) {
  if (dlsym(RTLD_DEFAULT, "__asan_init") != nullptr) {
    GTEST_SKIP() << "AddressSanitizer's own allocator hangs after a fork beside a busy thread";
  }
  ASSERT_TRUE(transposes(4));
  const Buffer<float> sum(1);
  std::atomic<bool> done = false;
  std::thread busy([&] {
    while (!done) launch(add, 1, 1, 0, sum.data(), 1);
  });
  while (sum[0] == 0) std::this_thread::yield();
  for (int i = 0; i < 20; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(transposes(4) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  done = true;
  busy.join();
}

}  // namespace
}  // namespace wavemm::sim
