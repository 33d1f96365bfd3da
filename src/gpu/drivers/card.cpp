#include "gpu/drivers/card.hpp"

#include <array>
#include <memory>

#include "core/error.hpp"
#include "core/log.hpp"
#include "gpu/drivers/self_check.hpp"

namespace wavemm::gpu {
namespace {

Target target_of(const std::string& arch, Ordinal ordinal) {
  try {
    return Target::parse(arch);
  } catch (const Error&) {
    fail(WAVEMM_UNSUPPORTED, "GPU {} is a '{}', an architecture that this wavemm does not know",
         ordinal, arch);
  }
}

Facts facts_of(const Driver& driver, Ordinal ordinal) {
  const auto [arch, units, l2_bytes] = driver.describe(ordinal);
  Facts facts = Facts::typical(target_of(arch, ordinal));
  facts.multiprocessors = units;
  // HIP may report no L2, or that of one chiplet.
  if (l2_bytes > 0 && facts.target.chiplets == 1) facts.l2_bytes = l2_bytes;
  return facts;
}

DeviceInfo info_of(const Driver& driver, Ordinal ordinal) {
  DeviceInfo info;
  std::array<char, 256> name{};
  driver.check(driver.device_name(name.data(), name.size() - 1, ordinal), "name a GPU");
  driver.check(driver.device_memory(&info.memory_bytes, ordinal), "describe a GPU");
  info.backend = driver.backend();
  info.index = ordinal;
  info.name = name.data();
  return info;
}

}  // namespace

Card::Card(Driver& driver, Ordinal ordinal)
    : GpuDevice(facts_of(driver, ordinal), info_of(driver, ordinal)), driver_(driver) {}

void Card::check_can_reach(const Memory& memory, const char* name) const {
  if (memory.kind == Memory::Kind::host) {
    fail(WAVEMM_INVALID_ARGUMENT, "{} is in host memory, but the product runs on GPU {}", name,
         info().index);
  }
  if (memory.kind == Memory::Kind::device && memory.ordinal != info().index) {
    fail(WAVEMM_INVALID_ARGUMENT, "{} is on GPU {}, but the product runs on GPU {}", name,
         memory.ordinal, info().index);
  }
}

void Card::with_context(const std::function<void(Context&)>& work) const {
  const Driver::Visit visit = driver_.enter(info().index);
  const auto leave = [this](const Driver::Visit* ended) { driver_.leave(*ended); };
  const std::unique_ptr<const Driver::Visit, decltype(leave)> leaving(&visit, leave);
  work(context_of(driver_.context_id(visit)));
}

void Card::check_workspace(const void* workspace) const {
  check_can_reach(driver_.locate(workspace), "workspace");
}

bool Card::trusts_matrix_unit(const Problem& problem) const {
  if (target().proven()) return true;
  const Problem of_parts{.a = {.type = Type::bf16}, .b = {.type = Type::bf16}};
  return passes_self_check(problem) && (problem.math != Math::split || passes_self_check(of_parts));
}

bool Card::passes_self_check(const Problem& problem) const {
  const std::optional<KernelSpec> kernel = self_check_kernel(target(), problem);
  if (!kernel) return true;
  auto& verdict = verdicts_[static_cast<int>(kernel->input) - 1][static_cast<int>(kernel->sum) - 1];
  if (verdict != Verdict::unknown) return verdict == Verdict::passed;

  const std::scoped_lock lock(checking_);
  if (verdict == Verdict::unknown) {
    std::string fault;
    with_context(
        [&](Context& context) { fault = find_fault(driver_, context, target(), *kernel); });
    if (!fault.empty()) {
      log_line(formatted(
          "the matrix instruction of {} for {} with {} sums failed its self-check, so GPU {} will "
          "use slower multiply-adds for those types. Please report this: {}",
          target().name(), name_of(kernel->input), name_of(kernel->sum), info().index, fault));
    }
    verdict = fault.empty() ? Verdict::passed : Verdict::failed;
  }
  return verdict == Verdict::passed;
}

Context& Card::context_of(std::uint64_t id) const {
  const std::scoped_lock lock(mutex_);
  return contexts_.try_emplace(id, driver_, info().index, target()).first->second;
}

}  // namespace wavemm::gpu
