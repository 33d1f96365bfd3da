/** @file
 * What a host calls in libwavemm_sim.so: plain values in and out, and no exceptions. For a program
 * that opens kernels at run time; launch.hpp is the easier way for any other.
 */
#pragma once

#define WAVEMM_SIM_API extern "C" __attribute__((visibility("default")))

namespace wavemm::sim {

using Size = decltype(sizeof(0));

struct Index3 {
  unsigned x, y, z;
};

/// The values of WAVEMM_GFX, WAVEMM_SM and WAVEMM_WAVE_SIZE.
struct Target {
  int gfx, sm, wave_size;
};

struct Kernel {
  Target target;
  void (*function)();  ///< The `__global__` function, of whatever type.
  void (*call)(void (*function)(), const void* arguments);
  Size argument_bytes;
};

/// Of each `period` bytes, only the first `used` may be touched. A period of 0 leaves no gaps.
struct Gaps {
  Size period, used;
};

/// Global memory that a kernel may touch. Regions may overlap.
struct Region {
  const void* begin;
  Size bytes;
  bool writable;
  const char* name;  ///< For messages. May be null.
  /// Each divides the used part of the one before, as matrices, their rows and their elements do.
  Gaps gaps[3] = {};
};

struct Launch {
  const Kernel* kernel;
  const void* arguments;
  Index3 grid, block;
  Size shared_bytes;      ///< Behind dynamic_shared().
  const Region* regions;  ///< Beside the memory of wavemm_sim_allocate.
  Size region_count;
  int host_threads;  ///< At most; 0 for one on each processor.
  /// For a kernel that uses hopper.hpp: the blocks that run together, along x and y.
  unsigned cluster[2] = {};
};

enum class FaultKind : unsigned char {
  none,
  race,              ///< Shared memory lacks a barrier, or a wait for a copy.
  unwritten,         ///< A read of shared memory that nothing wrote.
  out_of_bounds,     ///< Also a write to memory that is only to be read.
  misaligned,        ///< The address lacks the alignment of its type or instruction.
  unequal_operands,  ///< RDNA3's copies of A or B differ.
  divergence,        ///< Not all lanes reach a barrier or a wave's instruction.
  limit,             ///< More threads, blocks or memory than the target has.
  unsupported,       ///< An instruction that the target or the simulator lacks.
  trap,              ///< The kernel trapped, failed an assertion or threw.
  host,              ///< The host lacks memory, or the kernel's symbols.
};

struct Statistics {
  unsigned long matrix_instructions;  ///< One for each wave that issues one.
  unsigned long shared_instructions;  ///< Reads and writes of shared memory, counted likewise.
  unsigned long read_conflicts;       ///< Cycles that bank conflicts add to those reads.
  unsigned long write_conflicts;      ///< And to the writes.

  constexpr unsigned long bank_conflicts() const { return read_conflicts + write_conflicts; }
};

struct Outcome {
  FaultKind fault;
  Statistics statistics;  ///< Complete only if there was no fault.
  char message[1024];
};

/// Runs the kernel to its end, or to the fault of the lowest block that has one.
WAVEMM_SIM_API void wavemm_sim_launch(const Launch* launch, Outcome* outcome) noexcept;

/// Memory that every launch may touch, aligned to 256 bytes. Null if there is none.
WAVEMM_SIM_API void* wavemm_sim_allocate(Size bytes) noexcept;
WAVEMM_SIM_API void wavemm_sim_free(void* memory) noexcept;

}  // namespace wavemm::sim
