#pragma once

#include <array>
#include <mutex>

#include "opencl/context.hpp"
#include "staging/remote.hpp"

namespace wavemm::opencl {

/// A context of wavemm's own, for products in host memory.
class Remote final : public staging::Remote {
 public:
  Remote(Handle device, const Facts& facts);

  void prepare(const Problem& problem, const Plan& plan) { context_.prepare(problem, plan); }

  void use(const std::function<void()>& work) override;

  void resize(int area, std::size_t bytes) override;
  [[nodiscard]] std::size_t size_of(int area) const override { return areas_.at(area).second; }
  [[nodiscard]] Operand operand_in(int area) const override {
    return {.data = areas_.at(area).first.get(), .buffer = true};
  }

  [[nodiscard]] std::byte* slot(int slot) const override {
    return mapped_ + slot * staging::kSlotBytes;
  }
  void upload(int from, int area, std::size_t offset, std::size_t bytes) override;
  void download(int to, int area, std::size_t offset, std::size_t bytes) override;
  void await_slot(int slot) override;

  void multiply(const Problem& problem, const Plan* plan) override;
  void await_product() override;

 private:
  void pin_slots();
  void note_copy(int slot, Status status, Handle event);

  Facts facts_;
  Context context_;
  Owned copies_, products_, pinned_;
  std::byte* mapped_ = nullptr;
  std::mutex mutex_;
  std::array<std::pair<Owned, std::size_t>, kAreas> areas_{};
  std::array<Owned, kSlots> in_flight_;
};

}  // namespace wavemm::opencl
