// Each planted fault, beside the same kernel without it.
#include <fmt/format.h>

#include "gpu.hpp"

namespace wavemm::sim {
namespace {

using enum FaultKind;
using testing::Each;
using testing::ElementsAre;

class SimFaults : public OnGpu {
 protected:
  Outcome run(const char* kernel, int choice, int number = 0, const Shape& shape = threads(128)) {
    return gpu.run(kernel, shape, {nullptr, out.ints(), choice, number});
  }

  Memory<> out{128};
};

ON_GPUS(SimFaults, "gfx1100", "gfx942", "sm_80");

TEST_P(SimFaults, MissingBarrierBetweenWaves) {
  EXPECT_THAT(run("swap", 0, 64), Succeeds());
  EXPECT_EQ(out[70], 2070);
  EXPECT_THAT(run("swap", 1, 64),
              Faults(race,
                     "^kernel swap: block \\(0, 0, 0\\): thread 64 reads offset 0 of tile, "
                     "which thread 0 wrote with no barrier between$"));
  EXPECT_THAT(run("swap", 2, 64),
              Faults(race, "thread 64 reads offset 0 of tile, which thread 0 wrote"));
}

TEST_P(SimFaults, MissingBarrierWithinAWave) {
  EXPECT_THAT(run("swap", 0, 1), Succeeds());
  EXPECT_EQ(out[70], 2070);
  EXPECT_THAT(
      run("swap", 1, 1),
      Faults(
          race,
          "thread 1 reads offset 0 of tile, which thread 0 wrote with no barrier of their wave"));
  EXPECT_THAT(run("swap", 2, 1), Faults(race, "thread 1 reads offset 0 of tile"));
}

TEST_P(SimFaults, WriteAfterRead) {
  EXPECT_THAT(run("overwrite_broadcast", 0, 1, threads(32)), Succeeds());
  EXPECT_THAT(run("overwrite_broadcast", 1, 1, threads(32)),
              Faults(race, "thread 31 writes .* thread 0 read with no barrier of their wave"));
  EXPECT_THAT(run("overwrite_broadcast", 0, 64), Succeeds());
  EXPECT_THAT(run("overwrite_broadcast", 0, 1),
              Faults(race,
                     "thread 127 writes offset 0 of dynamic shared memory, which thread "
                     "0 read with no barrier between"));
}

TEST_P(SimFaults, WritesAtOnceMustAgree) {
  EXPECT_THAT(run("write_together", 0), Succeeds());
  EXPECT_THAT(out.values(), Each(7));
  EXPECT_THAT(run("write_together", 1),
              Faults(race, "thread 70 writes .* thread 69 wrote another value"));
}

TEST_P(SimFaults, BytesOfOneWordDoNotRace) {
  EXPECT_THAT(run("neighbouring_bytes", 0), Succeeds());
  EXPECT_EQ(out[99], 99);
}

TEST_P(SimFaults, ReadOfUnwrittenByte) {
  const Shape shape{.block{32, 1, 1}, .grid{4, 1, 1}};
  EXPECT_THAT(run("forget_byte", 0, 0, shape), Succeeds());
  EXPECT_THAT(run("forget_byte", 1, 0, shape),
              Faults(unwritten, "block \\(2, 0, 0\\): thread 0 reads offset 14 of dynamic shared"));
}

TEST_P(SimFaults, OneElementOutsideSharedMemory) {
  const Shape shape{.block{64, 1, 1}, .shared_bytes = 256};
  int array = 0;
  for (const char* name : {"first", "second", "third", "dynamic shared memory"}) {
    EXPECT_THAT(run("index_shared", array, 63, shape), Succeeds());
    for (const int index : {-1, 64}) {
      EXPECT_THAT(
          run("index_shared", array, index, shape),
          Faults(out_of_bounds,
                 fmt::format("thread 0 reads 4 bytes at offset {} of {}, which has 256 bytes",
                             4 * index, name)));
    }
    ++array;
  }
}

TEST_P(SimFaults, OneElementOutsideABuffer) {
  Shape shape{.block{43, 1, 1}, .grid{3, 1, 1}};
  EXPECT_THAT(
      run("increment", 0, 0, shape),
      Faults(
          out_of_bounds,
          "block \\(2, 0, 0\\): thread 42 reads 4 bytes at offset 512 of a buffer, which has 512"));
  EXPECT_THAT(run("increment", 0), Succeeds());
  EXPECT_THAT(out.values(), Each(2));
  EXPECT_THAT(run("count_atomically", 0, 127), Succeeds());
  EXPECT_EQ(out[127], 130);
  EXPECT_THAT(run("count_atomically", 0, 128), Faults(out_of_bounds, "offset 512"));
  EXPECT_THAT(gpu.run("increment", {}, {}), Faults(out_of_bounds, "at 0x0, which is in no buffer"));
}

TEST_P(SimFaults, EveryKindOfCopyIsChecked) {
  using enum Copy;
  alignas(64) int from[16] = {1, 2, 3};
  alignas(64) int to[16];
  for (const auto& [kind, bytes] :
       std::initializer_list<std::pair<Copy, Size>>{{vector, 16},
                                                    {wide_vector, 32},
                                                    {unaligned_vector, 16},
                                                    {structure, 12},
                                                    {aligned_structure, 48},
                                                    {pair_of_doubles, 16},
                                                    {through_call, 12},
                                                    {builtin_8, 8},
                                                    {builtin_32, 32},
                                                    {builtin_48, 48},
                                                    {library_32, 32},
                                                    {variable_length, 21},
                                                    {clear, 32}}) {
    SCOPED_TRACE(static_cast<int>(kind));
    const Arguments arguments{from, to, static_cast<int>(kind), 21};
    const auto copy = [&](Size readable, Size writable) {
      return gpu.run("copy", {.regions{{from, readable, false, "A"}, {to, writable, true, "D"}}},
                     arguments);
    };
    to[1] = -1;
    EXPECT_THAT(copy(bytes, bytes), Succeeds());
    EXPECT_EQ(to[1], kind == clear ? 0 : kind == through_call ? 4 : 2);
    EXPECT_THAT(copy(bytes, bytes - 1), Faults(out_of_bounds, "writes .* of D"));
    if (kind == clear) continue;
    EXPECT_THAT(copy(bytes - 1, bytes), Faults(out_of_bounds, "reads .* of A"));
  }
}

TEST_P(SimFaults, WriteToAnInput) {
  int value = 0;
  const Region input{&value, 4, false, "A"};
  EXPECT_THAT(gpu.run("increment", {.regions{input}}, {.out = &value}),
              Faults(out_of_bounds, "of A, which is read-only"));
  EXPECT_THAT(gpu.run("increment", {.regions{input, {&value, 4, true, "D"}}}, {.out = &value}),
              Succeeds());
  EXPECT_EQ(value, 1);
}

TEST_P(SimFaults, MisalignedVector) {
  const auto copy = [&](Copy kind, int offset) {
    return gpu.run("copy", {}, {&out[offset], &out[64], static_cast<int>(kind)});
  };
  EXPECT_THAT(copy(Copy::vector, 4), Succeeds());
  EXPECT_THAT(copy(Copy::unaligned_vector, 1), Succeeds());
  EXPECT_THAT(copy(Copy::vector, 2),
              Faults(misaligned,
                     "offset 8 of a buffer, which is not aligned to 16, at .*faults.cpp:[0-9]+"));
  EXPECT_THAT(copy(Copy::wide_vector, 8), Succeeds());
  EXPECT_THAT(copy(Copy::wide_vector, 2), Faults(misaligned, "offset 8 of a buffer"));
  EXPECT_THAT(copy(Copy::aligned_structure, 4), Succeeds());
  EXPECT_THAT(copy(Copy::pair_of_doubles, 2), Succeeds());
#ifndef __clang__  // It does not check the alignment of a struct that is assigned whole.
  EXPECT_THAT(copy(Copy::aligned_structure, 2), Faults(misaligned, "offset 8 of a buffer"));
  EXPECT_THAT(copy(Copy::pair_of_doubles, 1), Faults(misaligned, "not aligned to 8"));
#endif
}

TEST_P(SimFaults, NotAllLiveLanesArrive) {
  const int wave = gpu.wave();
  EXPECT_THAT(run("diverge", 0, 70), Succeeds());
  EXPECT_THAT((std::vector{out[0], out[69], out[70]}), ElementsAre(1, 65, 0));
  EXPECT_THAT(
      run("diverge", 1, 70),
      Faults(divergence,
             "thread 0 waits at __syncthreads on line [0-9]+, but thread 5 at __syncthreads"));
  EXPECT_THAT(run("diverge", 2, 70), Faults(divergence, fmt::format("but thread {} at ", wave)));
  EXPECT_THAT(
      run("diverge", 3, 70),
      Faults(divergence, "thread 0 waits at a wave's barrier .* thread 5 at __syncthreads"));
  EXPECT_THAT(run("diverge", 4, 70),
              Faults(divergence, "thread 16 is at __shfl_sync .* mask 0xffff"));
  EXPECT_THAT(run("diverge", 5, 70), Faults(divergence, "from thread 95, which is not live"));
}

TEST_P(SimFaults, MoreThanTheTargetHas) {
  const bool nvidia = gpu.target().sm != 0;
  const Size most = nvidia ? 163 * 1024 : 64 * 1024;
  const auto launch = [&](const Shape& shape) { return run("count_atomically", 0, 0, shape); };
  EXPECT_THAT(launch({.block{16, 16, 4}, .shared_bytes = most}), Succeeds());
  EXPECT_EQ(out[0], 1024);
  EXPECT_THAT(launch({.shared_bytes = most + 1}), Faults(limit, "bytes of shared memory"));
  EXPECT_THAT(launch({.block{41, 25, 1}}), Faults(limit, "1025 threads"));
  EXPECT_THAT(launch({.block{1, 0, 1}}), Faults(limit, "0 threads along y"));
  EXPECT_THAT(launch({.grid{1, 1, 0}}), Faults(limit, "0 blocks along z"));
  EXPECT_THAT(launch({.block{1, 2, 1}, .grid{1, nvidia ? 65536 : 1U << 31, 1}}),
              Faults(limit, "blocks along y"));
  EXPECT_THAT(run("large_array", 0, 0, {.shared_bytes = most - 40 * 1024}), Succeeds());
  EXPECT_THAT(run("large_array", 0, 0, {.shared_bytes = most - 40 * 1024 + 1}),
              Faults(limit, "40960 bytes of __shared__ arrays"));
}

TEST_P(SimFaults, KernelGivesUp) {
  EXPECT_THAT(run("give_up", 1, 4),
              Faults(trap, "thread 0 fails the assertion 'args.choice != 1'"));
  EXPECT_THAT(run("give_up", 2, 4), Faults(trap, "thread 0 traps"));
  EXPECT_THAT(run("give_up", 3, 4), Faults(trap, "thread 0 throws"));
  EXPECT_THAT(run("give_up", 4, 0), Faults(trap, "thread 0 divides by zero at .*faults.cpp"));
  EXPECT_THAT(run("give_up", 5, 4), Faults(limit, "does it spin"));
  EXPECT_THAT(run("give_up", 0, 600'000), Faults(limit, "512 KiB of stack"));
  EXPECT_THAT(run("give_up", 0, 400'000), Succeeds());
}

TEST(SimCopies, MustBeAwaitedAndFenced) {
  const Gpu gpu("sm_80");
  const Memory in(1024);
  const Memory out(64);
  for (int i = 0; i < 1024; ++i) in[i] = i;
  const auto run = [&](int choice) {
    return gpu.run("pipeline", threads(64), {in.ints(), out.ints(), choice});
  };
  EXPECT_THAT(run(1),
              Faults(race, "thread 0 reads offset 0 .* thread 0 has not awaited its cp.async"));
  EXPECT_THAT(run(2), Faults(race, "thread 32 reads offset 0 .* thread 0 wrote with no barrier"));
  EXPECT_THAT(run(3), Faults(race, "thread 32 reads offset 0 .* thread 0 has not awaited"));
  EXPECT_THAT(run(4), Faults(race, "has not awaited"));
  EXPECT_THAT(run(5),
              Faults(race, "thread 32 copies into offset 512 .* thread 0 read with no barrier"));
  EXPECT_THAT(run(0), Succeeds());
  EXPECT_EQ(out[33], 4 * 4 + 256 * (1 + 2 + 3));
}

TEST(SimCopies, ReadOnlyTheSourceBytesAndFillTheRest) {
  const Gpu gpu("sm_80");
  const Memory in(2);
  const Memory out(4);
  in[0] = in[1] = 0x11111111;
  const auto copy = [&](const void* source, int bytes, int stride = 16) {
    return gpu.run("copy_async", threads(2), {source, out.ints(), bytes, stride});
  };
  EXPECT_THAT(copy(in.ints(), 6), Succeeds());
  EXPECT_THAT(out.values(), ElementsAre(0x11111111, 0x1111, 0, 0));
  EXPECT_THAT(copy(nullptr, 0), Succeeds());
  EXPECT_THAT(out.values(), Each(0));
  EXPECT_THAT(copy(in.ints(), 9), Faults(out_of_bounds, "reads 9 bytes"));
  EXPECT_THAT(copy(in.ints(), 17), Faults(out_of_bounds, "17 of its 16 bytes"));
  EXPECT_THAT(copy(&in[1], 4), Faults(misaligned, "offset 4 of a buffer"));
  EXPECT_THAT(copy(in.ints(), 4, 24), Faults(misaligned, "offset 24 of dynamic shared"));
}

}  // namespace
}  // namespace wavemm::sim
