// Stands in for libamdhip64. AMD's header declares each function, so the signatures are the real
// ones.
#include "tests/gpu/runtime/mock_hip.hpp"

#include <elf.h>
#include <hip/hip_runtime_api.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string_view>
#include <thread>
#include <utility>

using wavemm::mock::Launch;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
struct ihipModule_t {
  std::string_view image;
  int gpu;
};
struct ihipModuleSymbol_t {
  std::string name;
  int gpu;
};
struct ihipMemPoolHandle_t {
  int gpu;
};
struct ihipGraph {
  std::vector<Launch> launches;
};
struct hipGraphExec : ihipGraph {};
struct ihipStream_t {
  ihipGraph* capture = nullptr;
};
struct ihipEvent_t {
  std::chrono::steady_clock::time_point time;
};

namespace {

struct Allocation {
  std::size_t bytes;
  hipMemoryType type;
  int gpu;
  std::uint32_t id;
};

wavemm::mock::State state;
std::recursive_mutex mutex;
std::map<const char*, Allocation, std::greater<>> allocations;
std::uint32_t allocations_made = 0;
std::set<hipMemPool_t> pools;
int captures = 0;
thread_local int current = 0;
thread_local hipStreamCaptureMode capture_mode = hipStreamCaptureModeGlobal;
thread_local hipError_t last_error = hipSuccess;

/// Any call starts the runtime, and that takes time. A failure stays for hipGetLastError().
template <class Body>
hipError_t call(const Body& body) {
  const std::scoped_lock lock(mutex);
  if (!state.started) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  state.started = true;
  hipError_t result = hipSuccess;
  if (state.gpus.empty()) {
    result = hipErrorNoDevice;
  } else if constexpr (std::is_void_v<decltype(body())>) {
    body();
  } else {
    result = body();
  }
  if (result != hipSuccess) last_error = result;
  return result;
}

hipError_t misuse(const std::string& what) {
  state.misuses.push_back(what);
  return hipErrorInvalidValue;
}

void unsafe_in_a_capture(const char* name) {
  if (captures > 0 && capture_mode != hipStreamCaptureModeRelaxed) state.misuses.emplace_back(name);
}

const Allocation* allocation_of(const void* pointer) {
  const auto* byte = static_cast<const char*>(pointer);
  const auto found = allocations.lower_bound(byte);
  return found != allocations.end() && byte < found->first + found->second.bytes ? &found->second
                                                                                 : nullptr;
}

void allocate(void** memory, std::size_t bytes, hipMemoryType type) {
  *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (type == hipMemoryTypeDevice) madvise(*memory, bytes, MADV_DONTFORK);
  // Not zero, and what a self-check would take for success.
  std::fill_n(static_cast<std::uint32_t*>(*memory), std::min<std::size_t>(bytes / 4, 64), 1);
  allocations[static_cast<char*>(*memory)] = {bytes, type, current, ++allocations_made};
}

hipError_t release(void* memory) {
  const auto found = allocations.extract(static_cast<char*>(memory));
  if (found.empty()) return misuse("free of unknown memory");
  munmap(memory, found.mapped().bytes);
  return hipSuccess;
}

void run(const Launch& launch) {
  if (!launch.kernel.starts_with("wavemm_self_check")) return state.launches.push_back(launch);
  state.self_checks.push_back(launch);
  auto* verdicts = static_cast<std::uint32_t*>(const_cast<void*>(launch.first_argument));
  std::fill_n(verdicts, launch.threads - state.wrong_lanes, 1);
}

}  // namespace

wavemm::mock::State* wavemm::mock::mock_hip_state() { return &state; }

extern "C" int hsa_system_get_info(int /*attribute*/, void* /*value*/) {
  constexpr int kNotInitialized = 0x100b;
  const std::scoped_lock lock(mutex);
  return state.started ? 0 : kNotInitialized;
}

hipError_t hipInit(unsigned /*flags*/) {
  return call([] {});
}
hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
hipError_t hipDrvGetErrorString(hipError_t error, const char** text) {
  *text = error == hipErrorNoDevice ? "no ROCm-capable device is detected" : "mock failure";
  return hipSuccess;
}
hipError_t hipDriverGetVersion(int* version) {
  return call([&] { *version = state.version; });
}

hipError_t hipGetDeviceCount(int* count) {
  return call([&] { *count = static_cast<int>(state.gpus.size()); });
}
hipError_t hipGetDevice(int* gpu) {
  return call([&] { *gpu = current; });
}
hipError_t hipSetDevice(int gpu) {
  return call([&] { current = gpu; });
}
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t gpu) {
  return call([&] { std::snprintf(name, size, "Mock %d", gpu); });
}
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t /*gpu*/) {
  return call([&] { *bytes = std::size_t{1} << 30; });
}
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int gpu) {
  return call([&] {
    *properties = {};
    state.gpus.at(gpu).arch.copy(properties->gcnArchName, sizeof(properties->gcnArchName) - 1);
    properties->multiProcessorCount = state.gpus.at(gpu).units;
    properties->l2CacheSize = 4 << 20;
  });
}
hipError_t hipDeviceSynchronize() {
  return call([] { unsafe_in_a_capture("hipDeviceSynchronize"); });
}
hipError_t hipDeviceReset() {
  return call([] {
    pools.clear();
    while (!allocations.empty()) (void)release(const_cast<char*>(allocations.begin()->first));
  });
}

hipError_t hipMalloc(void** memory, size_t bytes) {
  return call([&] {
    unsafe_in_a_capture("hipMalloc");
    allocate(memory, bytes, hipMemoryTypeDevice);
  });
}
hipError_t hipHostMalloc(void** memory, size_t bytes, unsigned /*flags*/) {
  return call([&] { allocate(memory, bytes, hipMemoryTypeHost); });
}
hipError_t hipMallocManaged(void** memory, size_t bytes, unsigned /*flags*/) {
  return call([&] { allocate(memory, bytes, hipMemoryTypeManaged); });
}
hipError_t hipFree(void* memory) {
  return call([&] { return release(memory); });
}
hipError_t hipHostFree(void* memory) { return hipFree(memory); }
hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return call([&] {
    const Allocation* found = allocation_of(pointer);
    *attributes = {};
    attributes->type = found != nullptr ? found->type : hipMemoryTypeUnregistered;
    attributes->device = found != nullptr ? found->gpu : hipInvalidDeviceId;
  });
}
hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute which, hipDeviceptr_t pointer) {
  return call([&] {
    if (which != HIP_POINTER_ATTRIBUTE_BUFFER_ID) return misuse("another attribute");
    const Allocation* found = allocation_of(pointer);
    if (found == nullptr) return hipErrorInvalidValue;
    std::memcpy(value, &found->id, sizeof(found->id));
    return hipSuccess;
  });
}
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t bytes,
                            hipStream_t /*stream*/) {
  return call([&] { std::memset(to, value, bytes); });
}
hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind /*kind*/,
                          hipStream_t /*stream*/) {
  return call([&] { std::memcpy(to, from, bytes); });
}
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyHostToDevice, stream);
}
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDeviceToHost, stream);
}

hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties) {
  return call([&] {
    if (properties->allocType != hipMemAllocationTypePinned ||
        properties->location.type != hipMemLocationTypeDevice) {
      return misuse("a pool's properties");
    }
    pools.insert(*pool = new ihipMemPoolHandle_t{properties->location.id});
    ++state.pools_made;
    return hipSuccess;
  });
}
hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr /*which*/, void* /*value*/) {
  return call([&] { return pools.contains(pool) ? hipSuccess : misuse("an unknown pool"); });
}
hipError_t hipMallocFromPoolAsync(void** memory, size_t bytes, hipMemPool_t pool,
                                  hipStream_t /*stream*/) {
  return call([&] {
    unsafe_in_a_capture("hipMallocFromPoolAsync");
    if (!pools.contains(pool) || pool->gpu != current) return misuse("a dead or foreign pool");
    if (state.pools_are_full) return hipErrorOutOfMemory;
    allocate(memory, bytes, hipMemoryTypeDevice);
    ++state.scratch_held;
    return hipSuccess;
  });
}
hipError_t hipFreeAsync(void* memory, hipStream_t /*stream*/) {
  return call([&] {
    unsafe_in_a_capture("hipFreeAsync");
    --state.scratch_held;
    return release(memory);
  });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return call([&] {
    unsafe_in_a_capture("hipModuleLoadData");
    const auto* header = static_cast<const Elf64_Ehdr*>(image);
    const std::string_view code(static_cast<const char*>(image), header->e_shoff);
    const std::string& arch = state.gpus.at(current).arch;
    if (header->e_machine != EM_AMDGPU ||
        code.find("amdhsa--" + arch.substr(0, arch.find(':'))) == std::string::npos) {
      return misuse("code for another GPU");
    }
    *module = new ihipModule_t{code, current};
    return hipSuccess;
  });
}
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return call([&] {
    if (module->image.find(name + std::string(".kd")) == std::string::npos) return misuse(name);
    *function = new ihipModuleSymbol_t{name, module->gpu};
    return hipSuccess;
  });
}
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned x, unsigned y, unsigned z,
                                 unsigned threads, unsigned threads_y, unsigned threads_z,
                                 unsigned shared_bytes, hipStream_t stream, void** parameters,
                                 void** extra) {
  return call([&] {
    if (function->gpu != current) return misuse("a launch on another GPU");
    if (x == 0 || y == 0 || z == 0 || threads > 1024 || threads_y * threads_z != 1 ||
        shared_bytes > 65536 || extra != nullptr) {
      return misuse("a launch's shape");
    }
    const Launch launch{function->name, current,      stream,
                        threads,        shared_bytes, *static_cast<void**>(parameters[0])};
    if (stream != nullptr && stream->capture != nullptr) {
      stream->capture->launches.push_back(launch);
    } else {
      run(launch);
    }
    return hipSuccess;
  });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return call([&] {
    *stream = new ihipStream_t;
    return flags == hipStreamNonBlocking ? hipSuccess : misuse("a blocking stream");
  });
}
hipError_t hipStreamDestroy(hipStream_t stream) {
  return call([&] { delete stream; });
}
hipError_t hipStreamSynchronize(hipStream_t /*stream*/) {
  return call([] { unsafe_in_a_capture("hipStreamSynchronize"); });
}
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) {
  return call([&] { *event = new ihipEvent_t; });
}
hipError_t hipEventDestroy(hipEvent_t event) {
  return call([&] { delete event; });
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t /*stream*/) {
  return call([&] { event->time = std::chrono::steady_clock::now(); });
}
hipError_t hipEventSynchronize(hipEvent_t /*event*/) {
  return call([] {});
}
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
  return call([&] {
    *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  });
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return call([&] { std::swap(*mode, capture_mode); });
}
hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  return call([&] {
    stream->capture = new ihipGraph;
    ++captures;
  });
}
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  return call([&] {
    *graph = std::exchange(stream->capture, nullptr);
    --captures;
  });
}
hipError_t hipGraphDestroy(hipGraph_t graph) {
  return call([&] { delete graph; });
}
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* instance, hipGraph_t graph,
                                        unsigned long long /*flags*/) {
  return call([&] { *instance = new hipGraphExec{*graph}; });
}
hipError_t hipGraphExecDestroy(hipGraphExec_t instance) {
  return call([&] { delete instance; });
}
hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t /*stream*/) {
  return call([&] { std::ranges::for_each(instance->launches, run); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
