#include "common.hpp"

#if WAVEMM_SM

namespace sim = wavemm::sim;

KERNEL(mma_sync) {
  auto& stored = reinterpret_cast<Registers*>(args.out)[sim::laneid()];
  Registers lane = stored;
  sim::mma_sync(args.opcode, lane.c, lane.a, lane.b, lane.c);
  stored = lane;
}

/// Each 16-bit element holds its own index. Lane l names the row at l * number bytes.
KERNEL(ldmatrix) {
  const int lane = static_cast<int>(sim::laneid());
  for (int i = lane; i < 2048; i += 32) shared<short>()[i] = static_cast<short>(i);
  if (args.choice != 1) __syncwarp();
  unsigned registers[4] = {};
  sim::ldmatrix(args.opcode, registers,
                args.choice == 2 ? args.in : shared<char>(lane * args.number));
  for (int i = 0; i < 4; ++i) args.out[4 * lane + i] = static_cast<int>(registers[i]);
}

/// Sums four chunks of `in`, as they pass through two stages. Threads read what others copied.
KERNEL(pipeline) {
  const unsigned thread = threadIdx.x;
  const auto copy = [&](int chunk) {
    if (chunk < 4) {
      sim::cp_async(shared<Vector<int, 4>>() + chunk % 2 * 64 + thread,
                    static_cast<const Vector<int, 4>*>(args.in) + chunk * 64 + thread, 16);
    }
    if (args.choice != 4) sim::cp_async_commit();
  };
  copy(0);
  copy(1);
  int sum = 0;
  for (int chunk = 0; chunk < 4; ++chunk) {
    if (args.choice == 2) __syncthreads();
    sim::cp_async_wait(args.choice == 1 ? 2 : 1);
    if (args.choice != 2) __syncthreads();
    // Which of two racing waves runs first decides which is caught.
    const unsigned source = thread % 32 + (args.choice == 5 ? 32 : 0);
    sum += shared<int>()[(chunk % 2 * 64 + source) * 4];
    barrier(args.choice == 3 || args.choice == 5 ? 1 : warpSize);
    copy(chunk + 2);
  }
  args.out[thread] = sum;
}

/// Copies `choice` bytes to lane * number, and reads them back.
KERNEL(copy_async) {
  auto* mine = shared<int>(static_cast<int>(threadIdx.x) * args.number);
  sim::cp_async(mine, args.in, args.choice);
  sim::cp_async_commit();
  sim::cp_async_wait(0);
  for (int i = 0; i < 4; ++i) args.out[i] = mine[i];
}

KERNEL(is_shared) {
  __shared__ int array[4];
  const void* pointers[] = {array + 1, shared<int>(), args.out, &args};
  for (int i = 0; i < 4; ++i) args.out[i] = static_cast<int>(__isShared(pointers[i]));
}

#endif
