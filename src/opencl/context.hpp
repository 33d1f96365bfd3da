#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "opencl/api.hpp"
#include "opencl/planner.hpp"

namespace wavemm::opencl {

/// What wavemm keeps for one device in one OpenCL context, which it retains: kernels and scratch.
class Context {
 public:
  Context(Handle context, Handle device, const Facts& facts);

  [[nodiscard]] Handle handle() const { return context_.get(); }

  void prepare(const Problem& problem, const Plan& plan);

  /// The operands are buffers of this context, as is the queue.
  void multiply(const Problem& problem, Plan plan, Handle queue);

 private:
  struct Kernels {
    std::mutex building;
    Owned program, multiply, add_parts;
  };

  /// Free for its queue's next call, and for any other once `last_use` is over.
  struct Scratch {
    Owned buffer, last_use;
    Size bytes = 0;
    Handle queue = nullptr;
  };

  const Kernels& kernels_for(const Problem& problem, const Plan& plan);
  Scratch take_scratch(Size bytes, Handle queue);

  Owned context_;
  Handle device_;
  Facts facts_;
  std::mutex mutex_;  ///< Also keeps a kernel's arguments from changing before its launch.
  std::map<std::string, Kernels> kernels_;
  std::vector<Scratch> scratches_;
};

}  // namespace wavemm::opencl
