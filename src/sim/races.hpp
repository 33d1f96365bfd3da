#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "sim/address_space.hpp"
#include "sim/hardware.hpp"

namespace wavemm::sim {

/// Finds accesses to shared memory that no barrier orders.
///
/// Between two barriers the waves run one after another, and between two of a wave's instructions
/// its lanes do. So a stamp, counting 64 for each such step and then the lane, says who made an
/// access and what has come between. Each byte keeps that of its last write and of one read.
class RaceDetector {
 public:
  void begin_block(int wave_size);
  void pass_barrier();
  void begin_wave(int wave);
  /// After an instruction that the wave's lanes execute together.
  void begin_step();
  void switch_to(int lane) { clock_.now = clock_.step + lane; }
  /// To be called before another lane runs.
  void leave_lane() {
    if (!overwritten_.empty()) [[unlikely]]
      check_overwritten();
  }

  /// kBytes is a power of two, up to 16.
  template <int kBytes>
  void read(const Area& area, Size offset) {
    const Clock clock = clock_;
    const Stamp* __restrict written = &written_[area.shared_offset + offset];
    Stamp* __restrict read = &read_[area.shared_offset + offset];
    int wrong = 0;
#pragma GCC unroll 1
    for (int i = 0; i < kBytes; ++i) {
      wrong |= !clock.follows(written[i]) | (written[i] < clock.block);
      // A read that races with this lane races with every later one too, so it is the one to keep.
      read[i] = clock.follows(read[i]) ? clock.now : read[i];
    }
    if (wrong != 0) [[unlikely]]
      check_slowly(area, offset, kBytes, "reads", Kind::read);
  }

  template <int kBytes>
  void write(const Area& area, Size offset) {
    if (!may_write<kBytes>(area.shared_offset + offset)) [[unlikely]]
      check_slowly(area, offset, kBytes, "writes", Kind::write);
    std::fill_n(&written_[area.shared_offset + offset], kBytes, clock_.now);
  }

  static constexpr int kCopyBytes = 16;
  /// The bytes are no one's to touch until this lane awaits them.
  void start_copy(const Area& area, Size offset, int thread);
  void commit_copies(int thread);
  void await_copies(int thread, int pending_groups);

 private:
  using Stamp = std::int32_t;
  /// Stamps from here on are those of copies under way, and count threads.
  static constexpr Stamp kCopying = std::numeric_limits<Stamp>::max() - kMaxThreads;

  enum class Kind : std::uint8_t { read, write, copy };

  /// The stamps at which each of these began.
  struct Clock {
    Stamp block, barrier, wave, step, now;

    [[nodiscard]] int follows(Stamp stamp) const {
      return (stamp < barrier) | ((stamp >= wave) & (stamp < step)) | (stamp == now);
    }
  };

  /// Threads may write a byte at once if they agree on its value.
  struct Overwritten {
    const char* name;
    Size offset;
    const std::byte* byte;
    std::byte value;
    Stamp stamp;
  };

  struct Copies {
    std::vector<std::uint32_t> offsets;  ///< Oldest first.
    std::vector<Size> groups;            ///< How many of those each committed group has.
  };

  template <int kBytes>
  [[nodiscard]] bool may_write(Size at) const {
    const Clock clock = clock_;
    const Stamp* written = &written_[at];
    const Stamp* read = &read_[at];
    int right = 1;
#pragma GCC unroll 1
    for (int i = 0; i < kBytes; ++i) right &= clock.follows(written[i]) & clock.follows(read[i]);
    return right != 0;
  }

  [[gnu::noinline]] void check_slowly(const Area& area, Size offset, int bytes, const char* verb,
                                      Kind kind);
  void check_overwritten();
  [[nodiscard]] int thread_of(Stamp stamp) const;
  [[nodiscard]] const char* missing_barrier(Stamp stamp) const;

  Mapping stamps_{2 * AddressSpace::kSharedOffsets * sizeof(Stamp)};
  Stamp* written_ = reinterpret_cast<Stamp*>(stamps_.begin());
  Stamp* read_ = written_ + AddressSpace::kSharedOffsets;
  Clock clock_{};
  int wave_size_ = 0;
  std::vector<std::pair<Stamp, int>> waves_;  ///< When each began, since the last barrier.
  std::vector<Overwritten> overwritten_;
  std::vector<Copies> copies_;  ///< By thread, as far as any has copied.
};

}  // namespace wavemm::sim
