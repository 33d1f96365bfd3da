#pragma once

/// What every test kernel takes.
struct Arguments {
  const void* in;
  int* out;
  int choice;  ///< What to do. In a kernel with planted faults, 0 is none of them.
  int number;
  const char* opcode;
};

/// A lane's operands of a matrix instruction. `in` and `out` are an array of these.
struct alignas(64) Registers {
  unsigned char a[64], b[64], c[64];
};

/// The bits of `choice` for a matrix instruction.
enum MatrixChoice : unsigned char { kSignedA = 1, kSignedB = 2, kClamped = 4, kOpsel = 4 };

/// The ways in which the kernel `copy` moves memory.
enum class Copy : unsigned char {
  vector,
  wide_vector,
  unaligned_vector,
  structure,
  aligned_structure,
  pair_of_doubles,
  through_call,
  builtin_8,
  builtin_32,
  builtin_48,
  library_32,
  variable_length,
  clear,
};
