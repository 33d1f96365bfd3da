#include "blas/engine.hpp"

#include <algorithm>
#include <cctype>

#include "api/backends.hpp"
#include "api/call.hpp"
#include "core/create_once.hpp"
#include "core/environment.hpp"
#include "core/formatted.hpp"
#include "core/log.hpp"
#include "core/number.hpp"
#include "cpu/device.hpp"
#include "cpu/loop_nest.hpp"
#include "cpu/planner.hpp"
#include "gpu/drivers/cards.hpp"
#include "opencl/device.hpp"
#include "staging/staging.hpp"

namespace wavemm::blas {

constinit std::atomic<const cpu::RoutinesByType*> small_routines = nullptr;

namespace {

/// "cuda", or "opencl:1".
DeviceInfo device_named(std::string_view text) {
  const std::size_t colon = text.find(':');
  const int index =
      colon == std::string_view::npos ? 0 : parse_number<int>(text.substr(colon + 1)).value_or(-1);
  std::string name(text.substr(0, colon));
  std::ranges::transform(name, name.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  for (const wavemm_backend backend :
       {WAVEMM_BACKEND_CUDA, WAVEMM_BACKEND_HIP, WAVEMM_BACKEND_OPENCL}) {
    if (name != backend_name(backend) || index < 0) continue;
    for (const DeviceInfo& device : list_devices(backend)) {
      if (device.index == index) return device;
    }
    fail(WAVEMM_UNAVAILABLE, "there is no {} device {}", name, index);
  }
  fail(WAVEMM_INVALID_ARGUMENT,
       "it must be cpu, cuda, hip or opencl, the last three perhaps with an index, as in cuda:1");
}

struct Accelerator {
  explicit Accelerator(std::string_view name)
      : info(device_named(name)),
        limits{staging::memory_limit(info.memory_bytes)},
        remote(info.backend == WAVEMM_BACKEND_OPENCL ? opencl::make_remote(info)
                                                     : gpu::make_remote(info)) {}

  DeviceInfo info;
  staging::Limits limits;
  std::unique_ptr<staging::Remote> remote;
};

cpu::Machine usable_machine() {
  try {
    return cpu::detect_machine();
  } catch (const Error& error) {
    log_line(formatted("{}. BLAS uses the default path and threads", error.what()));
    return cpu::default_machine();
  }
}

class Engine {
 public:
  Engine()
      : device_name_(environment("WAVEMM_DEVICE")),
        refused_(device_name_.empty() || device_name_ == "cpu" ? ~0U : 0) {
    if (!logging()) small_routines = machine_.isa.routines;
  }

  void multiply(const Problem& problem) {
    if (!gains_from_device(problem)) return on_cpu(problem);
    if (!problem.d.indirect) return on_device(problem);
    for (std::int64_t batch = 0; batch < problem.batches; ++batch) {
      Problem one =
          part_of(problem, {.batch = batch, .batches = 1, .rows = problem.m, .cols = problem.n});
      for (Operand* x : {&one.a, &one.b, &one.c, &one.d}) {
        if (x->data != nullptr) x->data = *static_cast<void**>(x->data);
        x->indirect = false;
        x->batch_stride = 0;
      }
      gains_from_device(one) ? on_device(one) : on_cpu(one);
    }
  }

 private:
  static unsigned bit_of(Type type) { return 1U << static_cast<int>(type); }

  /// A device's arithmetic hides behind the copies, which the host's threads make.
  [[nodiscard]] bool gains_from_device(const Problem& p) const {
    constexpr double kCyclesToStart = 1e6, kBytesACycleForEachThread = 1.5, kMostBytesACycle = 5;
    if ((refused_ & bit_of(p.a.type)) != 0) return false;
    const auto transfers = static_cast<double>(p.d.indirect ? p.batches : 1);
    const double bytes =
        static_cast<double>(p.batches) *
        (static_cast<double>(p.m + p.n) * static_cast<double>(p.k) * bytes_of(p.a.type) +
         static_cast<double>(p.m * p.n) * bytes_of(p.d.type));
    const double rate = std::min(kBytesACycleForEachThread * machine_.threads, kMostBytesACycle);
    return cpu::estimated_cycles(machine_, normalised(p)) / machine_.threads >
           transfers * kCyclesToStart + bytes / rate;
  }

  void on_cpu(const Problem& problem) const {
    static constexpr wavemm_options kDefaults{.size = sizeof(wavemm_options)};
    try {
      Call(problem, kDefaults, cpu_.get()).run();
    } catch (const std::bad_alloc&) {  // In planning, before D is written.
      cpu::multiply_without_heap(machine_, normalised(problem));
    }
  }

  void on_device(const Problem& problem) {
    staging::Staging staging(machine_, normalised(problem));
    try {
      Accelerator& accelerator =
          create_once(accelerator_, [&] { return std::make_unique<Accelerator>(device_name_); });
      staging.run(*accelerator.remote, accelerator.limits, nullptr);
      if (logging()) {
        log_line(formatted("{} | {}:{} | staged", to_string(problem),
                           backend_name(accelerator.info.backend), accelerator.info.index));
      }
      return;
    } catch (const Error& error) {
      // A full device may have room for the next product.
      const unsigned types = error.status() == WAVEMM_OUT_OF_MEMORY ? 0
                             : error.status() == WAVEMM_UNSUPPORTED ? bit_of(problem.a.type)
                                                                    : ~0U;
      refused_ |= types;
      warn_once(error.what());
    } catch (const std::exception& error) {
      warn_once(error.what());
    }
    staging.for_each_unfinished([&](const Problem& rest) { on_cpu(rest); });
  }

  void warn_once(const char* cause) {
    if (warned_.exchange(true)) return;
    log_line(formatted("WAVEMM_DEVICE is '{}', but the CPU takes over: {}", device_name_, cause));
  }

  cpu::Machine machine_ = usable_machine();
  std::unique_ptr<Device> cpu_ = cpu::make_device(machine_);
  std::string device_name_;
  std::atomic<unsigned> refused_;  ///< The types that stay on the CPU.
  std::atomic<bool> warned_ = false;
  std::atomic<Accelerator*> accelerator_ = nullptr;
};

}  // namespace

void multiply(const wavemm_problem& arguments) noexcept {
  static constinit std::atomic<Engine*> engine = nullptr;
  create_once(engine, [] { return std::make_unique<Engine>(); }).multiply(unchecked(arguments));
}

}  // namespace wavemm::blas
