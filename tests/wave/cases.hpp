// What the kernels, which are built for each GPU, share with the checks, which are built once.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wave_tests {

// clang-format off
enum class Type : std::uint8_t {
  f64, f32, tf32, f16, bf16, e4m3, e5m2, e4m3_fnuz, e5m2_fnuz, i32, i8, u8, i4, u4
};
// clang-format on

enum class Job : std::uint8_t {
  product,       ///< D = AB + C.
  clamped,       ///< The same, with clamp_sums.
  swapped,       ///< D = B'A' + C'.
  chained,       ///< D = (AB)B + A(AB) + C.
  scaled,        ///< D = -(AB + C) - 4, by arithmetic on the elements.
  moved,         ///< D = A, as another kind of fragment.
  transposed,    ///< D = A'.
  as_registers,  ///< D = A, by way of the register file in shared memory.
  converted,     ///< D = A, by convert().
};

enum class Order : std::uint8_t { either, rows, columns };

enum class Sharing : std::uint8_t { none, by_rows, by_columns, row_slice, column_slice, single };

/// The block of a kernel whose waves share a fragment, and the wave that `single` names.
inline constexpr int kBlockX = 128, kBlockY = 3, kSingleWave = 4;

struct Operand {
  unsigned char* memory;
  int bytes, first_byte;
  int rows, cols, ld;  ///< The first two are the bounds.
  bool row_major;
  bool staged;  ///< Loaded from a copy in shared memory.
};

/// One element of a thread's share of D.
struct Held {
  int row = -1, col = -1, member = -1;
  bool owned = false;
  double value = 0;
};

struct Arguments {
  Operand a, b, c, d;
  Held* held;  ///< Slot by slot, and in each thread by thread.
};

struct Case {
  void (*kernel)(Arguments);
  Job job;
  Type a, b, c, d;
  int m, n, k;  ///< Where nothing is multiplied, A is m x n.
  Order a_order = Order::either, d_order = Order::either;
  Sharing sharing = Sharing::none;
};

struct Gpu {
  std::string arch;
  int wave_size;
  bool fma_only;
};

std::vector<Case> cases();

/// Empty if the program is built for a card and there is none.
std::optional<Gpu> gpu();

/// Runs one block on copies of the operands, and brings D back. A kernel whose types the GPU lacks
/// does nothing.
std::vector<Held> run(const Case& test, const Arguments& operands);

}  // namespace wave_tests
