// The exported functions: exceptions become statuses here.
#include <fmt/ranges.h>
#include <wavemm/wavemm.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <new>

#include "api/backends.hpp"
#include "api/call.hpp"
#include "api/compile.hpp"
#include "core/error.hpp"
#include "core/tuning.hpp"

namespace wavemm {
namespace {

// A fixed buffer, so that running out of memory can be reported too.
thread_local std::array<char, 2048> last_error;

wavemm_status remember(wavemm_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <class Body>
wavemm_status guarded(const Body& body) {
  try {
    body();
    return WAVEMM_SUCCESS;
  } catch (const Error& error) {
    return remember(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return remember(WAVEMM_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return remember(WAVEMM_INTERNAL_ERROR, error.what());
  }
}

template <class T>
T* not_null(T* pointer, const char* name) {
  if (pointer == nullptr) fail(WAVEMM_INVALID_ARGUMENT, "{} is null", name);
  return pointer;
}

/// The caller's struct, whole: one of an earlier release is copied, and the fields it lacks are 0.
template <class Struct, std::size_t... kEarlierSizes>
class Sized {
 public:
  Sized(const Struct* given, const char* name) : whole_(not_null(given, name)) {
    if (given->size == sizeof(Struct) || (widen_from<kEarlierSizes>() || ...)) return;
    fail(WAVEMM_INVALID_ARGUMENT,
         "{0}.size is {1}, but sizeof(wavemm_{0}) is {2} in wavemm {3}, and was {4} before", name,
         given->size, sizeof(Struct), WAVEMM_VERSION, fmt::join({kEarlierSizes...}, " or "));
  }
  Sized(const Sized&) = delete;
  Sized& operator=(const Sized&) = delete;

  const Struct& operator*() const { return *whole_; }

 private:
  template <std::size_t kSize>
  bool widen_from() {
    if (whole_->size != kSize) return false;
    std::memcpy(&copy_, whole_, kSize);
    std::memset(reinterpret_cast<char*>(&copy_) + kSize, 0, sizeof(Struct) - kSize);
    whole_ = &copy_;
    return true;
  }

  const Struct* whole_;
  Struct copy_;
};

// A release that adds fields adds a size here. They must not fit in the padding at the end.
using SizedProblem =
    Sized<wavemm_problem, offsetof(wavemm_problem, sum_type), offsetof(wavemm_problem, epilogue)>;
using SizedOptions = Sized<wavemm_options, offsetof(wavemm_options, arch),
                           offsetof(wavemm_options, device), offsetof(wavemm_options, allocate)>;

SizedOptions options_or_defaults(const wavemm_options* given) {
  static constexpr wavemm_options kDefaults{.size = sizeof(wavemm_options)};
  return {given != nullptr ? given : &kDefaults, "options"};
}

std::size_t bytes_in(const wavemm_matrix& packed) {
  return packed.batches * packed.batch_stride * bytes_of(static_cast<Type>(packed.type));
}

struct Arguments {
  Arguments(const wavemm_problem* given_problem, const wavemm_options* given_options)
      : problem(given_problem, "problem"), options(options_or_defaults(given_options)) {}

  /// Valid while this is.
  [[nodiscard]] Call call() const { return {*problem, *options}; }

  SizedProblem problem;
  SizedOptions options;
};

}  // namespace
}  // namespace wavemm

using namespace wavemm;

wavemm_status wavemm_matmul(const wavemm_problem* problem, const wavemm_options* options) {
  return guarded([&] { Arguments(problem, options).call().run(); });
}

wavemm_status wavemm_prepare(const wavemm_problem* problem, const wavemm_options* options) {
  return guarded([&] { Arguments(problem, options).call().prepare(); });
}

wavemm_status wavemm_packed_bytes(const wavemm_matrix* operand, wavemm_side side, size_t* bytes) {
  return guarded([&] {
    *not_null(bytes, "bytes") = bytes_in(packed_layout(*not_null(operand, "operand"), side));
  });
}

wavemm_status wavemm_pack(const wavemm_matrix* operand, wavemm_side side, void* memory,
                          size_t bytes, const wavemm_options* options, wavemm_matrix* packed) {
  return guarded([&] {
    not_null(packed, "packed");
    const SizedOptions given = options_or_defaults(options);
    wavemm_matrix layout = packed_layout(*not_null(operand, "operand"), side);
    if (bytes < bytes_in(layout)) {
      fail(WAVEMM_INVALID_ARGUMENT, "bytes is {}, but the packed operand takes {}", bytes,
           bytes_in(layout));
    }
    layout.data = memory;
    const Problem copy = checked_copy(*operand, side, layout);
    if (!copy.empty()) device_for(copy, *given).copy(copy, (*given).stream);
    *packed = layout;
  });
}

wavemm_status wavemm_compile(const wavemm_problem* problem, const wavemm_options* options,
                             void (*visit)(const wavemm_kernel_info*, void*), void* user) {
  return guarded([&] {
    const Arguments arguments(problem, options);
    for (const gpu::CompiledKernel& kernel :
         compile_kernels(*arguments.problem, *arguments.options)) {
      const gpu::Usage& usage = kernel.usage;
      const wavemm_kernel_info info{
          .size = sizeof(info),
          .name = kernel.name.c_str(),
          .code = kernel.code.data(),
          .code_bytes = kernel.code.size(),
          .vector_registers = usage.vector_registers,
          .scalar_registers = usage.scalar_registers,
          .spilled_registers = usage.spilled_registers,
          .scratch_bytes = usage.scratch_bytes,
          .shared_bytes = usage.static_shared_bytes + kernel.dynamic_shared_bytes};
      if (visit != nullptr) visit(&info, user);
    }
  });
}

wavemm_status wavemm_list_plans(const wavemm_problem* problem, const wavemm_options* options,
                                void (*visit)(const wavemm_plan_info*, void*), void* user) {
  return guarded([&] {
    not_null(visit, "visit");
    const Arguments arguments(problem, options);
    const bool without_card = (*arguments.options).backend == WAVEMM_BACKEND_AUTO &&
                              (*arguments.options).arch != nullptr &&
                              (*arguments.problem).d.data == nullptr;
    const Call call =
        without_card ? call_without_card(*arguments.problem, *arguments.options) : arguments.call();
    for (const Plan& plan : call.plans()) {
      const std::string text = to_string(plan);
      const wavemm_plan_info info{sizeof(info), text.c_str(), call.workspace_bytes(plan)};
      visit(&info, user);
    }
  });
}

wavemm_status wavemm_save_plan(const wavemm_problem* problem, const wavemm_options* options) {
  return guarded([&] { Arguments(problem, options).call().save_plan(); });
}

wavemm_status wavemm_tuning_file(const char** path) {
  return guarded([&] { *not_null(path, "path") = usable_tuning_file(); });
}

wavemm_status wavemm_list_devices(wavemm_backend backend,
                                  void (*visit)(const wavemm_device_info*, void*), void* user) {
  return guarded([&] {
    not_null(visit, "visit");
    for (const DeviceInfo& device : list_devices(backend)) {
      const wavemm_device_info info{.size = sizeof(info),
                                    .backend = device.backend,
                                    .index = device.index,
                                    .name = device.name.c_str(),
                                    .arch = device.arch.c_str(),
                                    .memory_bytes = device.memory_bytes,
                                    .units = device.units,
                                    .truncating_sum_step = device.truncating_sum_step,
                                    .departures = device.departures};
      visit(&info, user);
    }
  });
}

const char* wavemm_last_error() { return last_error.data(); }

const char* wavemm_backend_name(wavemm_backend backend) { return backend_name(backend); }

const char* wavemm_version() { return WAVEMM_VERSION; }
