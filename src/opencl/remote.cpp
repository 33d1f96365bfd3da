#include "opencl/remote.hpp"

namespace wavemm::opencl {

Remote::Remote(Handle device, const Facts& facts)
    : facts_(facts),
      context_(make_context(device).get(), device, facts),
      copies_(make_queue(context_.handle(), device)),
      products_(make_queue(context_.handle(), device)) {}

/// Drivers pin what they map of such a buffer. A mapping keeps its context alive, so a Remote that
/// is dropped unused must have none.
void Remote::pin_slots() {
  constexpr Size kBytes = kSlots * staging::kSlotBytes;
  pinned_ = make_buffer(context_.handle(), kBytes, kReadWrite | kInHostMemory);
  Status status = 0;
  mapped_ = static_cast<std::byte*>(cl().map(copies_.get(), pinned_.get(), 1, kMapBothWays, 0,
                                             kBytes, 0, nullptr, nullptr, &status));
  check(status, "map host memory");
}

void Remote::use(const std::function<void()>& work) {
  const Api& api = cl();  // Throws in a forked child, where the lock may be held for ever.
  const std::scoped_lock lock(mutex_);
  if (mapped_ == nullptr) pin_slots();
  try {
    work();
  } catch (...) {
    api.finish(copies_.get());
    api.finish(products_.get());
    in_flight_ = {};
    throw;
  }
}

void Remote::resize(int area, std::size_t bytes) {
  areas_.at(area) = {};
  if (bytes == 0) return;
  const Owned buffer = make_buffer(context_.handle(), bytes);
  // Most drivers allocate at the first use, and only then say if they cannot.
  const char zero = 0;
  check(cl().write(copies_.get(), buffer.get(), 1, 0, 1, &zero, 0, nullptr, nullptr),
        "allocate memory");
  areas_.at(area) = {buffer, bytes};
}

void Remote::upload(int from, int area, std::size_t offset, std::size_t bytes) {
  Handle event = nullptr;
  const Status status = cl().write(copies_.get(), operand_in(area).data, 0, offset, bytes,
                                   slot(from), 0, nullptr, &event);
  note_copy(from, status, event);
}

void Remote::download(int to, int area, std::size_t offset, std::size_t bytes) {
  Handle event = nullptr;
  const Status status = cl().read(copies_.get(), operand_in(area).data, 0, offset, bytes, slot(to),
                                  0, nullptr, &event);
  note_copy(to, status, event);
}

void Remote::note_copy(int slot, Status status, Handle event) {
  check(status, "copy memory");
  in_flight_.at(slot) = Owned(event, cl().release_event);
  check(cl().flush(copies_.get()), "start a copy");
}

void Remote::await_slot(int slot) {
  const Owned copy = std::move(in_flight_.at(slot));
  if (Handle event = copy.get()) check(cl().await_events(1, &event), "finish a copy");
}

void Remote::multiply(const Problem& problem, const Plan* plan) {
  check_supported(facts_, problem);
  context_.multiply(problem, plan != nullptr ? *plan : plans_for(facts_, problem).front(),
                    products_.get());
  check(cl().flush(products_.get()), "start a product");
}

void Remote::await_product() { check(cl().finish(products_.get()), "finish a product"); }

}  // namespace wavemm::opencl
