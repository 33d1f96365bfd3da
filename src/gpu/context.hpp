#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "gpu/kernel_spec.hpp"
#include "kernels/arguments.hpp"

namespace wavemm::gpu {

using Stream = void*;

/// Of each part of a program's scratch memory.
inline constexpr std::int64_t kScratchAlignment = 256;

struct Launch {
  KernelSpec kernel;
  std::array<unsigned, 3> grid{1, 1, 1};
  int threads = 0;
  std::array<unsigned, 2> cluster{1, 1};
};

/// What sm_90's copy engine moves: boxes of `box_rows` swizzled rows of shared memory.
struct Tensor {
  void* data;
  Type type;
  std::array<std::uint64_t, 3> sizes;
  std::array<std::uint64_t, 2> strides;  ///< In bytes, of all but the dense dimension.
  unsigned box_rows;
  bool fetches_ahead;
};

/// Where kernels are loaded and run, and scratch memory comes from. Any thread may call these.
class Context {
 public:
  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  /// Compiles and loads the kernel, unless that is done.
  virtual void load(const KernelSpec& kernel) = 0;

  /// `arguments` points to the kernel's one parameter, and need not outlive the call.
  virtual void launch(const Launch& launch, const void* arguments, Stream stream) = 0;

  [[nodiscard]] virtual kernels::TensorMap map_of(const Tensor& tensor) const = 0;

  /// Returns when all that is queued has run.
  virtual void await(Stream /*stream*/) {}

  /// In stream order. Under graph capture, the graph comes to own the memory.
  virtual void* allocate(std::size_t bytes, Stream stream) = 0;
  virtual void free(void* memory, Stream stream) noexcept = 0;
};

/// Scratch memory, for the work that is queued on a stream while this lives.
class Scratch {
 public:
  Scratch(Context& context, std::size_t bytes, Stream stream)
      : context_(context), stream_(stream), data_(context.allocate(bytes, stream)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { context_.free(data_, stream_); }

  [[nodiscard]] void* data() const { return data_; }

 private:
  Context& context_;
  Stream stream_;
  void* data_;
};

}  // namespace wavemm::gpu
