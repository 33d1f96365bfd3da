// Kernels that are right unless their arguments plant a fault.
#include <array>
#include <cstring>

#undef NDEBUG
#include <cassert>

#include "common.hpp"

namespace {

struct Triple {
  int values[3];
};

struct alignas(16) Aligned {
  int values[12];
};

struct Pair {
  double first, second;
};

Triple doubled(Triple triple) {
  for (int& value : triple.values) value *= 2;
  return triple;
}

template <class T>
void move(void* to, const void* from) {
  *static_cast<T*>(to) = *static_cast<const T*>(from);
}

}  // namespace

/// Twice, each thread takes the value of thread ^ number.
KERNEL(swap) {
  __shared__ int tile[128];
  const unsigned thread = threadIdx.x;
  tile[thread] = -1;
  __syncthreads();
  int value = static_cast<int>(thread);
  for (int round = 0; round < 2; ++round) {
    if (args.choice != 1 || thread < 1U * args.number) tile[thread] = value;
    if (args.choice != 1) barrier(args.number);
    if (args.choice != 1 || thread >= 1U * args.number) value = tile[thread ^ args.number] + 1000;
    if (args.choice != 2) barrier(args.number);
  }
  args.out[thread] = value;
}

/// All read one word, and then the last thread writes it. `number` is as for barrier().
KERNEL(overwrite_broadcast) {
  if (threadIdx.x == 0) *shared<int>() = 1;
  __syncthreads();
  args.out[threadIdx.x] = *shared<int>();
  if (args.choice == 0) barrier(args.number);
  if (threadIdx.x == blockDim.x - 1) *shared<int>() = 2;
}

KERNEL(write_together) {
  *shared<int>() = args.choice != 0 && threadIdx.x == 70 ? 8 : 7;
  __syncthreads();
  args.out[threadIdx.x] = *shared<int>();
}

KERNEL(neighbouring_bytes) {
  shared<char>()[threadIdx.x] = static_cast<char>(threadIdx.x);
  asm volatile("" ::: "memory");
  args.out[threadIdx.x] = static_cast<unsigned char>(shared<char>()[threadIdx.x]);
}

/// The faulty one leaves a byte as the block before it wrote it.
KERNEL(forget_byte) {
  if (args.choice == 0 || blockIdx.x != 2 || threadIdx.x != 14) shared<char>()[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) move<Vector<int, 4>>(args.out, shared<char>());
}

KERNEL(index_shared) {
  __shared__ int first[64];
  __shared__ int second[64];
  __shared__ int third[64];
  int* const arrays[] = {first, second, third, shared<int>()};
  for (int* array : arrays) array[threadIdx.x] = 1;
  __syncthreads();
  args.out[threadIdx.x] = arrays[args.choice][args.number];
}

KERNEL(large_array) {
  __shared__ char large[40 * 1024];
  large[threadIdx.x] = 1;
}

/// From `in` to `out`.
KERNEL(copy) {
  // NOLINTNEXTLINE(modernize-use-using): Clang drops the alignment from an alias.
  typedef int Unaligned __attribute__((vector_size(16), aligned(4)));
  void* to = args.out;
  switch (static_cast<Copy>(args.choice)) {
    case Copy::vector:
      return move<Vector<int, 4>>(to, args.in);
    case Copy::wide_vector:
      return move<Vector<int, 8>>(to, args.in);
    case Copy::unaligned_vector:
      *static_cast<Unaligned*>(to) = *static_cast<const Unaligned*>(args.in);
      return;
    case Copy::structure:
      return move<Triple>(to, args.in);
    case Copy::aligned_structure:
      return move<Aligned>(to, args.in);
    case Copy::pair_of_doubles:
      return move<Pair>(to, args.in);
    case Copy::through_call:
      *static_cast<Triple*>(to) = doubled(*static_cast<const Triple*>(args.in));
      return;
    case Copy::builtin_8:
      __builtin_memcpy(to, args.in, 8);
      return;
    case Copy::builtin_32:
      __builtin_memcpy(to, args.in, 32);
      return;
    case Copy::builtin_48:
      __builtin_memcpy(to, args.in, 48);
      return;
    case Copy::library_32:
      std::memcpy(to, args.in, 32);
      return;
    case Copy::variable_length:
      std::memmove(to, args.in, args.number);
      return;
    case Copy::clear:
      __builtin_memset(to, 0, 32);
      return;
  }
}

KERNEL(increment) { ++args.out[blockIdx.x * blockDim.x + threadIdx.x]; }

KERNEL(count_atomically) { __atomic_fetch_add(args.out + args.number, 1, __ATOMIC_RELAXED); }

/// The threads from `number` on end early, as they may.
KERNEL(diverge) {
  const int thread = static_cast<int>(threadIdx.x);
  if (thread >= args.number) return;
  if (args.choice != 1 || thread != 5) __syncthreads();
  if (args.choice != 2 || thread < warpSize) __syncthreads();
  if (args.choice != 3 || thread != 5) sync_wave();
  __syncthreads();
  args.out[thread] =
      __shfl_sync(args.choice == 4 ? 0xffff : ~0UL, thread, args.choice == 5 ? 31 : 1);
}

KERNEL(give_up) {
  auto* flag = shared<volatile int>(4 * static_cast<int>(threadIdx.x));
  *flag = 0;
  assert(args.choice != 1);
  if (args.choice == 2) __builtin_trap();
  if (args.choice == 3) *args.out = std::array<int, 2>().at(args.number);
  while (args.choice == 5 && *flag == 0) {
  }
  if (args.choice == 4) *args.out /= args.number;
  auto* local = static_cast<int*>(__builtin_alloca(args.number));
  local[0] = 1;
  asm volatile("" : : "r"(local) : "memory");
  *args.out = local[0];
  __syncthreads();
}
