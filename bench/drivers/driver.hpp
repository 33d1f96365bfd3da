// A driver is one library that the bench can time. Its failures throw wavemm::Error.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/call.hpp"
#include "bench/input/case.hpp"
#include "harness/device.hpp"

namespace wavemm::bench {

/// One way for a driver to run a case, ready to be called.
struct Solution {
  std::string plan;
  Call call;
};

/// What a driver is asked to run.
struct Request {
  const Case* test;
  Addresses at;
  std::optional<std::string> plan;  ///< Given only to a driver that is not a peer.
};

class Driver {
 public:
  virtual ~Driver() = default;

  [[nodiscard]] virtual std::string name() const = 0;

  /// Peers are what wavemm is compared with.
  [[nodiscard]] virtual bool is_peer() const { return true; }

  /// The values that Request::plan may take.
  [[nodiscard]] virtual std::vector<std::string> plans(const Request&) const { return {}; }

  /// Queues a product as a program's first call would, with nothing prepared.
  virtual void call_unprepared(const Request& request) = 0;

  /// One or more candidates, of which the fastest will stand for the driver. Several threads may
  /// be in here at once; solutions are called only when all have left.
  [[nodiscard]] virtual std::vector<Solution> prepare(const Request& request) = 0;
};

std::vector<std::string> driver_names();

/// Opens one of driver_names(), to queue its calls on `stream`.
std::unique_ptr<Driver> open_driver(const std::string& name, const harness::Device& device,
                                    const harness::Stream& stream);

std::unique_ptr<Driver> open_wavemm(const harness::Device& device, const harness::Stream& stream);
std::unique_ptr<Driver> open_cublaslt(const harness::Device& device, const harness::Stream& stream);

}  // namespace wavemm::bench
