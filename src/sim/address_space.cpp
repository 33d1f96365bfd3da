#include "sim/address_space.hpp"

#include <algorithm>
#include <utility>

#include "sim/failure.hpp"
#include "sim/hardware.hpp"
#include "wavemm/sim/hopper.hpp"

namespace wavemm::sim {

void AddressSpace::open(const Launch& launch, const Module& module,
                        std::span<const Region> regions) {
  target_ = launch.kernel->target;
  module_ = &module;
  thread_storage_ = {module.thread_storage(), module.thread_storage_bytes};
  dynamic_shared_ = {reinterpret_cast<std::uintptr_t>(shared_memory_.begin() + kSharedMargin),
                     launch.shared_bytes,
                     "dynamic shared memory",
                     true,
                     true,
                     0};
  static_shared_bytes_ = 0;
  shared_end_ = launch.shared_bytes;
  areas_.clear();
  if (const Size blocks = Size{launch.cluster[0]} * launch.cluster[1]; blocks > 0) {
    // Only its bounds are checked: see Cluster.
    areas_.push_back({dynamic_shared_.begin,
                      blocks * detail::kBlockWindow,
                      "the cluster's shared memory",
                      true,
                      false,
                      0,
                      {Gaps{detail::kBlockWindow, std::exchange(dynamic_shared_.bytes, 0)}}});
  }
  for (const Region& region : regions) {
    areas_.push_back({reinterpret_cast<std::uintptr_t>(region.begin), region.bytes,
                      region.name != nullptr ? region.name : "a buffer", region.writable, false, 0,
                      std::to_array(region.gaps)});
  }
}

bool AddressSpace::is_shared(std::uintptr_t address) const {
  return address - reinterpret_cast<std::uintptr_t>(shared_memory_.begin()) <
             2 * kSharedMargin + kSharedOffsets ||
         thread_storage_.holds(address, 0);
}

Area AddressSpace::area_of(const Module::Symbol& array) const {
  return {thread_storage_.begin + array.offset, array.bytes, array.name.c_str(), true,
          !array.guard};
}

/// The module's arrays are those of all its kernels, so one counts only when it is touched.
const Area& AddressSpace::find_shared_array(std::uintptr_t address, Size bytes, Access access) {
  const auto& arrays = module_->shared_arrays;
  const auto array = std::ranges::find_if(
      arrays, [&](const Module::Symbol& symbol) { return area_of(symbol).holds(address, bytes); });
  if (array == arrays.end()) fail_outside(address, bytes, access);
  if (array->guard) {
    append(areas_, area_of(*array));
    return areas_.back();
  }

  static_shared_bytes_ += array->bytes;
  const Size room =
      std::min(static_shared_limit(target_), shared_limit(target_) - dynamic_shared_.bytes);
  if (static_shared_bytes_ > room) {
    fail(FaultKind::limit,
         "{} {}, which makes {} bytes of __shared__ arrays, and the target has room for {}",
         verb(access), array->name.c_str(), static_shared_bytes_, room);
  }
  Area area = area_of(*array);
  area.shared_offset = (shared_end_ + 15) / 16 * 16;
  shared_end_ = area.shared_offset + area.bytes;
  if (shared_end_ > kSharedOffsets) fail(FaultKind::limit, "uses too many __shared__ arrays");
  append(areas_, area);
  return areas_.back();
}

void AddressSpace::fail_outside(std::uintptr_t address, Size bytes, Access access) const {
  if (thread_storage_.holds(address, bytes) && module_->shared_arrays.empty()) {
    fail(FaultKind::host, "{} a __shared__ array, whose size is unknown since {} has no symbols",
         verb(access), module_->path.c_str());
  }
  const auto distance = [&](const Area& area) {
    if (address < area.begin) return area.begin - address;
    return address - area.begin < area.bytes ? 0 : address - area.begin - area.bytes + 1;
  };
  Area nearest = dynamic_shared_;
  const auto consider = [&](const Area& area) {
    if (distance(area) < distance(nearest)) nearest = area;
  };
  std::ranges::for_each(areas_, consider);
  for (const auto& array : module_->shared_arrays) consider(area_of(array));

  const auto offset = static_cast<std::ptrdiff_t>(address - nearest.begin);
  if (nearest.holds(address, bytes) && nearest.meets_a_gap(address, bytes)) {
    fail(FaultKind::out_of_bounds, "{} {} bytes at offset {} of {}, in a gap between its elements",
         verb(access), bytes, offset, nearest.name);
  }
  if (nearest.holds(address, bytes)) {
    fail(FaultKind::out_of_bounds, "writes {} bytes at offset {} of {}, which is read-only", bytes,
         offset, nearest.name);
  }
  if (distance(nearest) <= std::max<Size>(nearest.bytes, nearest.shared ? kSharedMargin : 2048)) {
    fail(FaultKind::out_of_bounds, "{} {} bytes at offset {} of {}, which has {} bytes",
         verb(access), bytes, offset, nearest.name, nearest.bytes);
  }
  fail(FaultKind::out_of_bounds, "{} {} bytes at {:#x}, which is in no buffer or declared region",
       verb(access), bytes, address);
}

}  // namespace wavemm::sim
