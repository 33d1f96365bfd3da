#pragma once

#include <wavemm/wavemm.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

#include "core/shared_library.hpp"
#include "gpu/drivers/calls.hpp"

namespace wavemm::gpu {

/// Where a pointer leads.
struct Memory {
  enum class Kind : std::uint8_t { host, pinned, managed, device };

  Kind kind = Kind::host;
  Ordinal ordinal = 0;  ///< The GPU that allocated it, unless it is plain host memory.

  [[nodiscard]] bool belongs_to_gpu() const {
    return kind == Kind::managed || kind == Kind::device;
  }
};

/// A vendor's library: the calls that the vendors share, and behind virtual functions the rest.
class Driver {
 public:
  struct Vendor {
    wavemm_backend backend;
    const char* name;    ///< "CUDA"
    const char* remedy;  ///< For a driver that does not start.
  };

  struct Description {
    std::string arch;
    int units = 0;
    std::int64_t l2_bytes = 0;
  };

  /// A thread's stay on a GPU.
  struct Visit {
    Ordinal ordinal = 0;
    Ordinal previous = -1;    ///< The GPU that was current, if any.
    void* context = nullptr;  ///< CUDA's.
  };

  Driver(const SharedLibrary& library, const Vendor& vendor);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  WAVEMM_DRIVER_CALLS(WAVEMM_DECLARE_CALL)

  [[nodiscard]] const SharedLibrary& library() const { return library_; }
  [[nodiscard]] wavemm_backend backend() const { return vendor_.backend; }

  /// Throws WAVEMM_UNAVAILABLE, with the remedy, if the driver cannot be used.
  void start();

  /// Throws unless `result` is success. `action` completes "CUDA failed to ...".
  void check(Result result, const char* action) const {
    if (result != kSuccess) fail_to(action, result);
  }

  /// Needs no start().
  [[nodiscard]] Memory locate(const void* pointer) const;

  [[nodiscard]] virtual Description describe(Ordinal ordinal) const = 0;

  /// Makes the GPU current on this thread, until leave().
  virtual Visit enter(Ordinal ordinal) = 0;
  virtual void leave(const Visit& visit) const noexcept = 0;

  /// Pools and modules serve only the context in which they were made. No id is used twice, as an
  /// address is after a device reset.
  virtual std::uint64_t context_id(const Visit& visit) = 0;

  virtual void grant_shared_memory(Function function, int bytes) const = 0;

  /// With `overlaps`, the kernel may start before the one ahead of it in the stream has ended.
  virtual void launch(Function function, const Launch& launch, bool overlaps, void** parameters,
                      Stream stream) const = 0;

 protected:
  /// From now on, a forked child cannot use the driver.
  void note_running();

 private:
  [[nodiscard]] virtual Memory ask_about(const void* pointer) const = 0;
  [[nodiscard]] virtual const char* explain(Result result) const = 0;

  [[nodiscard]] bool forked() const;
  [[noreturn]] void fail_to(const char* action, Result result) const;

  SharedLibrary library_;
  Vendor vendor_;
  std::once_flag starting_;
  Result started_ = kSuccess;
  std::atomic<int> running_since_ = 0;  ///< The generation of the process, or 0.
};

/// Permits this thread calls that a graph capture, on any thread, would otherwise refuse.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Driver& driver) : driver_(driver) {
    driver_.exchange_capture_mode(&mode_);
  }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { driver_.exchange_capture_mode(&mode_); }

 private:
  const Driver& driver_;
  int mode_ = kCaptureModeRelaxed;
};

}  // namespace wavemm::gpu
