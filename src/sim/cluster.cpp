#include "sim/cluster.hpp"

#include <algorithm>
#include <cstring>

#include "sim/access.hpp"
#include "sim/elements.hpp"

namespace wavemm::sim {
namespace {

constexpr unsigned kRowBytes = 128, kPiece = 16;

Cluster::Mbarrier& mbarrier_at(unsigned address) {
  auto& all = running.block->cluster.mbarriers;
  const auto found = std::ranges::find(all, address, &Cluster::Mbarrier::address);
  if (found == all.end())
    fail(FaultKind::unwritten, "uses an mbarrier at {:#x} that nothing initialised", address);
  return *found;
}

void end_phase_if_complete(Cluster::Mbarrier& barrier) {
  if (barrier.missing_arrivals != 0 || barrier.missing_bytes != 0) return;
  barrier.phase ^= 1;
  barrier.missing_arrivals = barrier.arrivals;
  ++running.block->cluster.events;
}

std::byte* rows_of(const Cluster::Box& box) {
  return shared_at(box.address, Size{box.tensor.box_rows} * kRowBytes, kRowBytes);
}

/// Calls `move(global, bytes, shared)` for each piece that has some bytes inside the tensor.
void for_each_piece(const Cluster::Box& box, Access access, const auto& move) {
  const auto& [data, sizes, strides, element_bytes, box_rows, rounds] = box.tensor;
  const auto [dense, other, batch] = box.corner;
  if (dense * element_bytes % kPiece != 0)
    fail(FaultKind::misaligned, "starts a box at element {}, within 16 bytes", dense);
  if (dense >= sizes[0] || batch >= sizes[2]) return;
  Size bytes = std::min<Size>((sizes[0] - dense) * element_bytes, kRowBytes);
  if (access == Access::write) bytes = (bytes + kPiece - 1) / kPiece * kPiece;
  std::byte* const window = rows_of(box) - box.address;
  for (unsigned row = 0; row < box_rows && other + row < sizes[1]; ++row) {
    std::byte* global = static_cast<std::byte*>(data) + Size{dense} * element_bytes +
                        (other + row) * strides[0] + batch * strides[1];
    locate(global, bytes, kPiece, access);
    for (unsigned at = 0; at < bytes; at += kPiece) {
      move(global + at, std::min<Size>(bytes - at, kPiece),
           window + swizzled(box.address + row * kRowBytes + at));
    }
  }
}

/// Returns the bytes that it counts for, which include the zeros outside the tensor.
int land(const Cluster::Box& box) {
  const unsigned bytes = box.tensor.box_rows * kRowBytes;
  std::byte* rows = rows_of(box);
  std::memset(rows, 0, bytes);
  for_each_piece(box, Access::read, [](const void* global, Size count, void* shared) {
    std::memcpy(shared, global, count);
  });
  if (box.tensor.rounds_to_tf32) {
    for (std::uint32_t& bits : std::span(reinterpret_cast<std::uint32_t*>(rows), bytes / 4))
      bits = (bits & 0x7fffffff) > kInfinity ? kNan : (bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU;
  }
  return static_cast<int>(bytes);
}

Pending<Cluster::Box>& own_stores() {
  return running.block->cluster.stores[running.block->thread()];
}

}  // namespace

void Cluster::reset(int threads) {
  *this = {.stores = std::vector<Pending<Box>>(threads),
           .products = std::vector<Pending<WarpProduct>>((threads + 31) / 32)};
}

void Cluster::check_is_done() const {
  const auto is_done = [](const auto& work) { return work.empty(); };
  if (!std::ranges::all_of(stores, is_done) || !std::ranges::all_of(products, is_done) ||
      !std::ranges::all_of(mbarriers, is_done, &Mbarrier::loads)) {
    fail(FaultKind::race, "it ends with a copy or a product that nothing awaited");
  }
}

std::byte* shared_at(unsigned address, Size bytes, Size alignment) {
  std::byte* place = static_cast<std::byte*>(running.block->memory.dynamic_shared()) + address;
  locate(place, bytes, alignment, Access::write);
  return place;
}

namespace detail {

unsigned wavemm_sim_window() noexcept { return running.block->rank() * kBlockWindow; }

void wavemm_sim_named_barrier(unsigned name, unsigned threads, bool waits, Line line) noexcept {
  Block& block = *running.block;
  auto& [arrived, held] = block.cluster.meetings[name == kClusterBarrier ? 0 : block.rank()][name];
  const unsigned before = held;
  if (++arrived == threads) {
    arrived = 0;
    ++held;
    ++block.cluster.events;
  }
  wavemm_sim_barrier(Operation::wave_barrier, line);
  // NOLINTNEXTLINE(bugprone-infinite-loop): other warps run meanwhile.
  while (waits && held == before) block.wait(Operation::await, line.number);
}

void wavemm_sim_mbarrier_init(unsigned barrier, int arrivals) noexcept {
  shared_at(barrier, 8, 8);
  append(running.block->cluster.mbarriers, {barrier, arrivals, arrivals});
}

void wavemm_sim_mbarrier_arrive(unsigned barrier, int expected_bytes) noexcept {
  Cluster::Mbarrier& state = mbarrier_at(barrier);
  if (--state.missing_arrivals < 0)
    fail(FaultKind::race, "arrives at the mbarrier at {:#x} once too often", barrier);
  state.missing_bytes += expected_bytes;
  ++running.block->cluster.events;
  end_phase_if_complete(state);
}

void wavemm_sim_mbarrier_wait(unsigned barrier, unsigned parity, Line line) noexcept {
  for (;;) {
    Cluster::Mbarrier& state = mbarrier_at(barrier);
    if (state.phase == parity && state.missing_arrivals == 0) {
      for (const Cluster::Box& box : state.loads) state.missing_bytes -= land(box);
      state.loads.clear();
      end_phase_if_complete(state);
    }
    if (state.phase != parity) return;
    running.block->wait(Operation::await, line.number);
  }
}

void wavemm_sim_load_box(unsigned target, const Tensor* tensor, Index3 corner,
                         unsigned barrier) noexcept {
  const Cluster::Box box{*tensor, corner, target};
  std::memset(rows_of(box), 0xff, Size{tensor->box_rows} * kRowBytes);
  append(mbarrier_at(barrier).loads, box);
  ++running.block->cluster.events;
}

void wavemm_sim_store_box(unsigned source, const Tensor* tensor, Index3 corner) noexcept {
  own_stores().add({*tensor, corner, source});
}

void wavemm_sim_commit_stores() noexcept { own_stores().commit(); }

void wavemm_sim_await_stores(int pending_groups) noexcept {
  own_stores().await(pending_groups, [](const Cluster::Box& box) {
    for_each_piece(box, Access::write, [](void* global, Size count, const void* shared) {
      std::memcpy(global, shared, count);
    });
  });
}

}  // namespace detail
}  // namespace wavemm::sim
