/** @file
 * Compiles a kernel from a string, with NVRTC or hipRTC, and loads it on the GPU.
 */
#pragma once

#include <iterator>
#include <stdexcept>
#include <string>

#include "gpu.hpp"

#ifdef __HIP__
#include <hip/hiprtc.h>
#define RTC_API(name) hiprtc##name
#else
#include <nvrtc.h>
#define RTC_API(name) nvrtc##name
#endif

namespace samples::gpu {

#ifdef __HIP__
inline constexpr const char* kUsualArch = "gfx1100";
#else
inline constexpr const char* kUsualArch = "sm_80";
#endif

/// Machine code for `arch`. This needs no GPU.
inline std::string compile(const std::string& source, const std::string& arch,
                           const std::string& include_folder) {
#ifdef __HIP__
  const std::string target = "--offload-arch=" + arch;
  const auto get_size = hiprtcGetCodeSize;
  const auto get_code = hiprtcGetCode;
#else
  const std::string target = "--gpu-architecture=" + arch;
  const auto get_size = nvrtcGetCUBINSize;
  const auto get_code = nvrtcGetCUBIN;
#endif
  const auto check = [](RTC_API(Result) status, const std::string& log = "") {
    if (status != RTC_API(Result){})
      throw std::runtime_error(RTC_API(GetErrorString)(status) + log);
  };

  struct Program {
    RTC_API(Program) handle {};
    ~Program() { static_cast<void>(RTC_API(DestroyProgram)(&handle)); }
  } program;
  check(RTC_API(CreateProgram)(&program.handle, source.c_str(), "kernel", 0, nullptr, nullptr));
  const std::string include = "-I" + include_folder;
  const char* options[] = {"-std=c++17", target.c_str(), include.c_str()};
  const auto status = RTC_API(CompileProgram)(program.handle, std::size(options), options);

  std::size_t size = 0;
  check(RTC_API(GetProgramLogSize)(program.handle, &size));
  std::string log(size, '\0');
  check(RTC_API(GetProgramLog)(program.handle, log.data()));
  check(status, '\n' + log);

  check(get_size(program.handle, &size));
  std::string code(size, '\0');
  check(get_code(program.handle, code.data()));
  return code;
}

/// An `extern "C"` kernel of compiled code. It stays loaded until the program ends.
class Kernel {
 public:
  Kernel(const std::string& code, const char* name) {
#ifdef __HIP__
    hipModule_t module;
    check(hipModuleLoadData(&module, code.data()));
    check(hipModuleGetFunction(&function_, module, name));
#else
    cudaLibrary_t library;
    check(cudaLibraryLoadData(&library, code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    check(cudaLibraryGetKernel(&function_, library, name));
#endif
  }

  /// The arguments must have the types of the kernel's parameters.
  template <class... Arguments>
  friend void launch(const Kernel& kernel, const Grid& grid, Arguments... arguments) {
    void* pointers[] = {&arguments...};
    const auto& [blocks, threads, shared_bytes] = grid;
#ifdef __HIP__
    check(hipModuleLaunchKernel(kernel.function_, blocks.x, blocks.y, blocks.z, threads.x,
                                threads.y, threads.z, shared_bytes, nullptr, pointers, nullptr));
#else
    check(cudaLaunchKernel(static_cast<const void*>(kernel.function_), blocks, threads, pointers,
                           shared_bytes, nullptr));
#endif
  }

 private:
#ifdef __HIP__
  hipFunction_t function_;
#else
  cudaKernel_t function_;
#endif
};

}  // namespace samples::gpu
