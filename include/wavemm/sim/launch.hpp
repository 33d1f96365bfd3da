/** @file
 * Runs kernels on the simulated GPU that this translation unit is compiled for. See docs/sim.md.
 */
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "wavemm/sim/runtime.hpp"
#include "wavemm/wave/target.hpp"

namespace wavemm::sim {

/// What a kernel did wrong. The message names the kernel, the block, the threads and the place.
class Fault : public std::runtime_error {
 public:
  Fault(FaultKind kind, const char* message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] FaultKind kind() const { return kind_; }

 private:
  FaultKind kind_;
};

/// Global memory, which the host may use too. A kernel faults just past either end.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Buffer(std::size_t size, const T& value = T()) : data_(allocate(size)), size_(size) {
    std::uninitialized_fill_n(data(), size, value);
  }
  explicit Buffer(const std::vector<T>& values)
      : data_(allocate(values.size())), size_(values.size()) {
    std::uninitialized_copy(values.begin(), values.end(), data());
  }

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return data_ ? size_ : 0; }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size(); }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  struct Free {
    void operator()(T* memory) const { wavemm_sim_free(memory); }
  };

  static T* allocate(std::size_t size) {
    void* memory = size <= ~Size{0} / sizeof(T) ? wavemm_sim_allocate(size * sizeof(T)) : nullptr;
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<T*>(memory);
  }

  std::unique_ptr<T, Free> data_;
  std::size_t size_;
};

struct Options {
  dim3 grid, block;
  std::size_t shared_bytes = 0;  ///< Behind dynamic_shared().
  std::vector<Region> regions;   ///< What the kernel may touch beside every Buffer.
  int host_threads = 0;          ///< At most; 0 for one on each processor.
};

namespace detail {

template <class T>
struct Identity {
  using Type = T;
};

template <class... Parameters>
void call_with_tuple(void (*function)(), const void* arguments) {
  auto copy = *static_cast<const std::tuple<Parameters...>*>(arguments);
  std::apply(reinterpret_cast<void (*)(Parameters...)>(function), copy);
}

}  // namespace detail

/// Returns when the kernel has ended. Throws a Fault. (Static, for it depends on the target.)
template <class... Parameters>
static Statistics launch(void (*kernel)(Parameters...), const Options& options,
                         typename detail::Identity<Parameters>::Type... arguments) {
  const std::tuple<Parameters...> packed(arguments...);
  const Kernel erased{kTarget, reinterpret_cast<void (*)()>(kernel),
                      detail::call_with_tuple<Parameters...>, sizeof(packed)};
  const Launch request{&erased,
                       &packed,
                       options.grid,
                       options.block,
                       options.shared_bytes,
                       options.regions.data(),
                       options.regions.size(),
                       options.host_threads};
  Outcome outcome;
  wavemm_sim_launch(&request, &outcome);
  if (outcome.fault != FaultKind::none) throw Fault(outcome.fault, outcome.message);
  return outcome.statistics;
}

template <class... Parameters>
static Statistics launch(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                         std::size_t shared_bytes,
                         typename detail::Identity<Parameters>::Type... arguments) {
  return launch(kernel, Options{grid, block, shared_bytes, {}, 0}, arguments...);
}

}  // namespace wavemm::sim
