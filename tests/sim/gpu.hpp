#pragma once

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/arguments.hpp"
#include "wavemm/sim/runtime.hpp"

namespace wavemm::sim {

/// Zeroed memory that kernels may touch.
template <class T = int>
class Memory {
 public:
  explicit Memory(Size size)
      : data_(static_cast<T*>(wavemm_sim_allocate(size * sizeof(T)))), size_(size) {
    std::fill_n(data_, size, T{});
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { wavemm_sim_free(data_); }

  T& operator[](Size index) const { return data_[index]; }
  [[nodiscard]] int* ints() const { return reinterpret_cast<int*>(data_); }
  [[nodiscard]] std::vector<T> values() const { return {data_, data_ + size_}; }

 private:
  T* data_;
  Size size_;
};

struct Shape {
  Index3 block{1, 1, 1};
  Index3 grid{1, 1, 1};
  Size shared_bytes = 4096;
  std::vector<Region> regions;
  int host_threads = 1;
};

inline Shape threads(int count) { return {.block{static_cast<unsigned>(count), 1, 1}}; }

/// The module of test kernels for one simulated GPU, named as in CMakeLists.txt.
class Gpu {
 public:
  explicit Gpu(const std::string& name)
      : module_(dlopen((WAVEMM_SIM_MODULES "/" + name + ".so").c_str(), RTLD_NOW)) {
    if (module_ == nullptr) throw std::runtime_error(dlerror());
  }

  [[nodiscard]] Target target() const { return kernel("swap").target; }
  [[nodiscard]] int wave() const { return target().wave_size; }

  [[nodiscard]] Outcome run(const std::string& name, const Shape& shape,
                            const Arguments& arguments) const {
    const Launch launch{&kernel(name),        &arguments,         shape.grid,
                        shape.block,          shape.shared_bytes, shape.regions.data(),
                        shape.regions.size(), shape.host_threads};
    Outcome outcome;
    wavemm_sim_launch(&launch, &outcome);
    return outcome;
  }

 private:
  [[nodiscard]] const Kernel& kernel(const std::string& name) const {
    const void* found = dlsym(module_.get(), ("kernel_" + name).c_str());
    if (found == nullptr) throw std::runtime_error(dlerror());
    return *static_cast<const Kernel*>(found);
  }

  struct Close {
    void operator()(void* module) const { dlclose(module); }
  };
  std::unique_ptr<void, Close> module_;
};

class OnGpu : public testing::TestWithParam<std::string> {
 protected:
  Gpu gpu{GetParam()};
};

#define ON_GPUS(Suite, ...)                                       \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), \
                           [](const auto& each) { return each.param; })

inline void PrintTo(const Outcome& outcome, std::ostream* out) {
  *out << "fault " << static_cast<int>(outcome.fault) << ": " << outcome.message;
}

MATCHER(Succeeds, "") { return arg.fault == FaultKind::none; }

MATCHER_P2(Faults, kind, text, "") {
  return arg.fault == kind && testing::Value(arg.message, testing::ContainsRegex(text));
}

}  // namespace wavemm::sim
