#include "gpu/drivers/cards.hpp"

#include <memory>
#include <utility>

#include "core/create_once.hpp"
#include "core/error.hpp"
#include "gpu/drivers/card.hpp"
#include "gpu/drivers/cuda.hpp"
#include "gpu/drivers/hip.hpp"
#include "gpu/drivers/remote.hpp"

namespace wavemm::gpu {
namespace {

struct Slot {
  std::unique_ptr<Card> card;
  std::string why_unusable;
};
using Slots = std::vector<Slot>;

Driver& driver_of(wavemm_backend backend) {
  return backend == WAVEMM_BACKEND_CUDA ? cuda::driver() : hip::driver();
}

std::unique_ptr<Slots> find_cards(Driver& driver) {
  int count = 0;
  driver.check(driver.device_count(&count), "count the GPUs");
  auto slots = std::make_unique<Slots>(count);
  for (Ordinal ordinal = 0; ordinal < count; ++ordinal) {
    try {
      (*slots)[ordinal].card = std::make_unique<Card>(driver, ordinal);
    } catch (const Error& error) {
      if (error.status() != WAVEMM_UNSUPPORTED) throw;
      (*slots)[ordinal].why_unusable = error.what();
    }
  }
  return slots;
}

const Slots& slots_of(Driver& driver) {
  static constinit std::atomic<Slots*> of_cuda = nullptr, of_hip = nullptr;
  driver.start();
  return create_once(driver.backend() == WAVEMM_BACKEND_CUDA ? of_cuda : of_hip,
                     [&] { return find_cards(driver); });
}

template <class Check>
void check_operands(const Driver& driver, const Problem& problem, const Memory& of_d,
                    const Check& check) {
  check(of_d, "d.data");
  if (problem.fusion) {
    return for_each_operand(
        problem, [&](const NamedOperand& x) { check(driver.locate(x.operand.data), x.name); });
  }
  for (const auto& [data, name] : {std::pair{problem.a.data, "a.data"},
                                   {problem.b.data, "b.data"},
                                   {problem.c.data, "c.data"}}) {
    if (data != nullptr) check(driver.locate(data), name);
  }
}

Card* card_holding(Driver& driver, const Problem& problem, const Memory& of_d) {
  const Slot& slot = slots_of(driver).at(of_d.ordinal);
  if (!slot.card) throw Error(WAVEMM_UNSUPPORTED, slot.why_unusable);
  check_operands(driver, problem, of_d, [&](const Memory& memory, const char* name) {
    slot.card->check_can_reach(memory, name);
  });
  return slot.card.get();
}

void check_host_can_reach(const Memory& memory, const char* name) {
  if (memory.kind == Memory::Kind::device) {
    fail(WAVEMM_INVALID_ARGUMENT, "{} is in GPU memory, but the product runs on the CPU", name);
  }
}

}  // namespace

GpuDevice* card_for(const Problem& problem, wavemm_backend backend) {
  if (backend == WAVEMM_BACKEND_CUDA || backend == WAVEMM_BACKEND_HIP) {
    Driver& driver = driver_of(backend);
    return card_holding(driver, problem, driver.locate(problem.d.data));
  }
  for (const auto driver_to_ask : {cuda::installed_driver, hip::running_driver}) {
    Driver* driver = driver_to_ask();
    if (driver == nullptr) continue;
    const Memory of_d = driver->locate(problem.d.data);
    if (backend == WAVEMM_BACKEND_AUTO && of_d.belongs_to_gpu()) {
      return card_holding(*driver, problem, of_d);
    }
    check_operands(*driver, problem, of_d, check_host_can_reach);
  }
  return nullptr;
}

std::vector<DeviceInfo> list_cards(wavemm_backend backend) {
  const Slots& slots = slots_of(driver_of(backend));
  std::vector<DeviceInfo> found;
  for (const Slot& slot : slots) {
    if (slot.card) found.push_back(slot.card->info());
  }
  // Neither driver starts with no GPU at all.
  if (found.empty()) throw Error(WAVEMM_UNAVAILABLE, slots.at(0).why_unusable);
  return found;
}

std::unique_ptr<staging::Remote> make_remote(const DeviceInfo& card) {
  Driver& driver = driver_of(card.backend);
  return make_remote(driver, *slots_of(driver).at(card.index).card);
}

}  // namespace wavemm::gpu
