#include "sim/races.hpp"

#include <numeric>
#include <utility>

#include "sim/failure.hpp"

namespace wavemm::sim {

void RaceDetector::begin_block(int wave_size) {
  wave_size_ = wave_size;
  for (Copies& copies : copies_) {
    for (const auto offset : copies.offsets) std::fill_n(&written_[offset], kCopyBytes, 0);
    copies.offsets.clear();
    copies.groups.clear();
  }
  // Old stamps read as unwritten, so they need clearing only when the clock has run far.
  if (clock_.step > kCopying / 16) {
    std::fill_n(written_, 2 * AddressSpace::kSharedOffsets, 0);
    clock_.step = 0;
  }
  pass_barrier();
  clock_.block = clock_.barrier;
}

void RaceDetector::pass_barrier() {
  begin_step();
  clock_.barrier = clock_.step;
  waves_.clear();
}

void RaceDetector::begin_wave(int wave) {
  begin_step();
  clock_.wave = clock_.step;
  waves_.emplace_back(clock_.wave, wave);
}

void RaceDetector::begin_step() {
  if (clock_.step >= kCopying - 2 * kMaxWaveSize) {
    fail(FaultKind::limit, "it has not ended after 30 million barriers and wave instructions");
  }
  clock_.step += kMaxWaveSize;
}

void RaceDetector::start_copy(const Area& area, Size offset, int thread) {
  const Size at = area.shared_offset + offset;
  if (!may_write<kCopyBytes>(at)) check_slowly(area, offset, kCopyBytes, "copies into", Kind::copy);
  while (std::cmp_less_equal(copies_.size(), thread)) append(copies_, {});
  append(copies_[thread].offsets, at);
  std::fill_n(&written_[at], kCopyBytes, kCopying + thread);
}

void RaceDetector::commit_copies(int thread) {
  if (std::cmp_less_equal(copies_.size(), thread)) return;
  auto& [offsets, groups] = copies_[thread];
  append(groups, offsets.size() - std::reduce(groups.begin(), groups.end()));
}

void RaceDetector::await_copies(int thread, int pending_groups) {
  if (std::cmp_less_equal(copies_.size(), thread)) return;
  auto& [offsets, groups] = copies_[thread];
  if (std::cmp_less_equal(groups.size(), pending_groups)) return;
  const auto awaited = groups.end() - pending_groups;
  const auto arrived =
      offsets.begin() + static_cast<std::ptrdiff_t>(std::reduce(groups.begin(), awaited));
  std::for_each(offsets.begin(), arrived,
                [&](Size at) { std::fill_n(&written_[at], kCopyBytes, clock_.now); });
  offsets.erase(offsets.begin(), arrived);
  groups.erase(groups.begin(), awaited);
}

void RaceDetector::check_slowly(const Area& area, Size offset, int bytes, const char* verb,
                                Kind kind) {
  for (Size byte = offset; byte < offset + bytes; ++byte) {
    const Stamp written = written_[area.shared_offset + byte];
    const Stamp read = read_[area.shared_offset + byte];
    const auto race = [&](Stamp stamp, const char* did) {
      fail(FaultKind::race, "{} offset {} of {}, which thread {} {} with no {} between", verb, byte,
           area.name, thread_of(stamp), did, missing_barrier(stamp));
    };
    if (written >= kCopying) {
      fail(FaultKind::race, "{} offset {} of {}, where thread {} has not awaited its cp.async",
           verb, byte, area.name, written - kCopying);
    }
    if (kind == Kind::read && written < clock_.block) {
      fail(FaultKind::unwritten,
           "reads offset {} of {}, which nothing has written (or a barrier is missing)", byte,
           area.name);
    }
    if (kind != Kind::read && !clock_.follows(read)) race(read, "read");
    if (clock_.follows(written)) continue;
    if (kind != Kind::write) race(written, "wrote");
    const auto* place = reinterpret_cast<const std::byte*>(area.begin + byte);
    append(overwritten_, {area.name, byte, place, *place, written});
  }
}

void RaceDetector::check_overwritten() {
  for (const Overwritten& old : overwritten_) {
    if (*old.byte == old.value) continue;
    fail(FaultKind::race,
         "writes offset {} of {}, where thread {} wrote another value with no {} between",
         old.offset, old.name, thread_of(old.stamp), missing_barrier(old.stamp));
  }
  overwritten_.clear();
}

int RaceDetector::thread_of(Stamp stamp) const {
  const auto next = std::ranges::upper_bound(waves_, stamp, {}, &std::pair<Stamp, int>::first);
  return std::prev(next)->second * wave_size_ + stamp % kMaxWaveSize;
}

const char* RaceDetector::missing_barrier(Stamp stamp) const {
  return stamp >= clock_.wave ? "barrier of their wave" : "barrier";
}

}  // namespace wavemm::sim
