#include "common.hpp"

namespace {

struct alignas(16) Halves {
  short halves[8];
};

/// Lane l writes, and then reads, at the offset in[l], unless that is negative.
template <class T>
void write_and_read(const Arguments& args) {
  const int offset = static_cast<const int*>(args.in)[threadIdx.x];
  T* global = reinterpret_cast<T*>(args.out);
  const T value = global[0];
  __syncthreads();
  if (offset >= 0) *shared<T>(offset) = value;
  __syncthreads();
  if (offset >= 0) global[1] = *shared<T>(offset);
}

}  // namespace

KERNEL(banks_1) { write_and_read<char>(args); }
KERNEL(banks_2) { write_and_read<short>(args); }
KERNEL(banks_4) { write_and_read<int>(args); }
KERNEL(banks_8) { write_and_read<Vector<int, 2>>(args); }
KERNEL(banks_16) { write_and_read<Vector<int, 4>>(args); }
KERNEL(banks_struct) { write_and_read<Halves>(args); }

/// Uses a vector by parts, which tempts a compiler to load it by parts.
KERNEL(banks_parts) {
  shared<Vector<long, 2>>()[threadIdx.x] = *static_cast<const Vector<long, 2>*>(args.in);
  __syncthreads();
  const auto parts = shared<Vector<long, 2>>()[threadIdx.x];
  *args.out = static_cast<int>(parts[0] * parts[1]);
}

/// Only odd lanes make the first write. In the second, the first two lanes share a bank.
KERNEL(banks_after_branch) {
  if (threadIdx.x % 2 == 1) shared<volatile int>(1024)[threadIdx.x] = 1;
  asm volatile("" ::: "memory");
  shared<volatile int>()[threadIdx.x == 0 ? 129 : threadIdx.x] = 1;
}
