#include "gpu/drivers/remote.hpp"

#include <array>
#include <mutex>

#include "core/error.hpp"
#include "core/plan_cache.hpp"

namespace wavemm::gpu {
namespace {

class CardRemote final : public staging::Remote {
 public:
  CardRemote(Driver& driver, Device& card) : driver_(driver), card_(card) {}

  void use(const std::function<void()>& work) override {
    driver_.start();  // Throws in a forked child, where the lock may be held for ever.
    const std::scoped_lock lock(mutex_);
    const RelaxedCapture relaxed(driver_);
    const Driver::Visit visit = driver_.enter(card_.info().index);
    const auto leave = [this](const Driver::Visit* ended) {
      for (Stream stream : held_.streams) {
        if (stream != nullptr) driver_.await_stream(stream);
      }
      driver_.leave(*ended);
    };
    const std::unique_ptr<const Driver::Visit, decltype(leave)> leaving(&visit, leave);
    open(driver_.context_id(visit));
    work();
  }

  void resize(int area, std::size_t bytes) override {
    auto& [memory, size] = held_.areas.at(area);
    if (memory != nullptr) driver_.free(memory);
    held_.areas.at(area) = {};
    if (bytes > 0) driver_.check(driver_.allocate(&memory, bytes), "allocate GPU memory");
    size = bytes;
  }
  [[nodiscard]] std::size_t size_of(int area) const override { return held_.areas.at(area).bytes; }
  [[nodiscard]] Operand operand_in(int area) const override { return {at(area, 0)}; }

  [[nodiscard]] std::byte* slot(int slot) const override {
    return static_cast<std::byte*>(held_.pinned) + slot * staging::kSlotBytes;
  }
  void upload(int from, int area, std::size_t offset, std::size_t bytes) override {
    driver_.check(driver_.upload(at(area, offset), slot(from), bytes, held_.streams.at(from)),
                  "copy to the GPU");
  }
  void download(int to, int area, std::size_t offset, std::size_t bytes) override {
    driver_.check(driver_.download(slot(to), at(area, offset), bytes, held_.streams.at(to)),
                  "copy from the GPU");
  }
  void await_slot(int slot) override {
    driver_.check(driver_.await_stream(held_.streams.at(slot)), "finish a copy");
  }

  void multiply(const Problem& problem, const Plan* plan) override {
    run_or_do_without(
        card_, problem, plan != nullptr ? *plan : default_plan(card_, problem, kAnyWorkspace),
        [&](const Plan& chosen) { card_.run(problem, chosen, {.stream = held_.streams.back()}); });
  }
  void await_product() override {
    driver_.check(driver_.await_stream(held_.streams.back()), "finish a product");
  }

 private:
  struct Area {
    void* memory = nullptr;
    std::size_t bytes = 0;
  };
  struct Held {
    std::uint64_t context = 0;
    std::array<Stream, kSlots + 1> streams{};  ///< Each slot's, and the product's.
    void* pinned = nullptr;
    std::array<Area, kAreas> areas{};
  };

  /// What another context held is dropped, not freed: a device reset may have taken it.
  void open(std::uint64_t context) {
    if (held_.context != context) held_ = {.context = context};
    for (Stream& stream : held_.streams) {
      if (stream != nullptr) continue;
      driver_.check(driver_.create_stream(&stream, kStreamNonBlocking), "create a stream");
    }
    if (held_.pinned != nullptr) return;
    driver_.check(driver_.allocate_host(&held_.pinned, kSlots * staging::kSlotBytes, 0),
                  "allocate pinned memory");
  }

  [[nodiscard]] void* at(int area, std::size_t offset) const {
    return static_cast<std::byte*>(held_.areas.at(area).memory) + offset;
  }

  Driver& driver_;
  Device& card_;
  std::mutex mutex_;
  Held held_;
};

}  // namespace

std::unique_ptr<staging::Remote> make_remote(Driver& driver, Device& card) {
  return std::make_unique<CardRemote>(driver, card);
}

}  // namespace wavemm::gpu
