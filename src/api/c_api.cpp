// The exported functions: exceptions become statuses here.
#include <wavemm/wavemm.h>

#include <array>
#include <cstdio>
#include <new>

#include "api/backends.hpp"
#include "api/call.hpp"
#include "core/error.hpp"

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

template <class Struct>
const Struct& sized(const Struct* argument, const char* name) {
  if (not_null(argument, name)->size != sizeof(Struct)) {
    fail(WAVEMM_INVALID_ARGUMENT, "{0}.size is {1}, but sizeof(wavemm_{0}) is {2} in wavemm {3}",
         name, argument->size, sizeof(Struct), WAVEMM_VERSION);
  }
  return *argument;
}

Call call_of(const wavemm_problem* problem, const wavemm_options* options) {
  static constexpr wavemm_options kDefaults{};
  return {sized(problem, "problem"), options != nullptr ? sized(options, "options") : kDefaults};
}

}  // namespace
}  // namespace wavemm

using namespace wavemm;

wavemm_status wavemm_matmul(const wavemm_problem* problem, const wavemm_options* options) {
  return guarded([&] { call_of(problem, options).run(); });
}

wavemm_status wavemm_prepare(const wavemm_problem* problem, const wavemm_options* options) {
  return guarded([&] { call_of(problem, options).prepare(); });
}

wavemm_status wavemm_list_plans(const wavemm_problem* problem, const wavemm_options* options,
                                void (*visit)(const wavemm_plan_info*, void*), void* user) {
  return guarded([&] {
    not_null(visit, "visit");
    const Call call = call_of(problem, options);
    for (const Plan& plan : call.plans()) {
      const std::string text = to_string(plan);
      const wavemm_plan_info info{sizeof(info), text.c_str(), call.workspace_bytes(plan)};
      visit(&info, user);
    }
  });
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
                                    .truncating_sum_step = device.truncating_sum_step};
      visit(&info, user);
    }
  });
}

const char* wavemm_last_error() { return last_error.data(); }

const char* wavemm_backend_name(wavemm_backend backend) { return backend_name(backend); }

const char* wavemm_version() { return WAVEMM_VERSION; }
