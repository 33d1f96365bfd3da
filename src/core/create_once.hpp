#pragma once

#include <atomic>
#include <memory>

namespace wavemm {

/// The object in `slot`, which `create` makes on first use and nothing destroys. A static local
/// would hold a lock meanwhile, and the child of a fork at that moment would wait on it for ever.
template <class T, class Create>
T& create_once(std::atomic<T*>& slot, const Create& create) {
  T* existing = slot.load(std::memory_order_acquire);
  if (existing != nullptr) [[likely]]
    return *existing;
  std::unique_ptr<T> made = create();
  return slot.compare_exchange_strong(existing, made.get()) ? *made.release() : *existing;
}

}  // namespace wavemm
