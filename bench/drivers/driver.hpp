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
  int index = 0;  ///< A peer's number for it, which --solution_index takes; 0 if it has none.
};

/// What a driver is asked to run.
struct Request {
  const Case* test;
  Addresses at;
  std::optional<std::string> plan;  ///< Given only to a driver that is not a peer.
  int most_solutions = 1;
};

class Driver {
 public:
  virtual ~Driver() = default;

  [[nodiscard]] virtual std::string name() const = 0;

  /// Peers are what wavemm is compared with.
  [[nodiscard]] virtual bool is_peer() const { return true; }

  /// Whether it takes C from D's memory, as BLAS does.
  [[nodiscard]] virtual bool works_in_place() const { return false; }

  /// Whether it takes any case with a fusion.
  [[nodiscard]] virtual bool fuses() const { return !is_peer(); }

  /// Makes Request::plan the default from now on.
  virtual void save(const Request&) {}

  /// The values that Request::plan may take.
  [[nodiscard]] virtual std::vector<std::string> plans(const Request&) const { return {}; }

  /// Queues a product as a program's first call would, with nothing prepared.
  virtual void call_unprepared(const Request& request) {
    prepare(request).front().call(request.at);
  }

  /// One or more candidates, the library's favourite first. Several threads may be in here at
  /// once, for different plans; solutions are called only when all have left.
  [[nodiscard]] virtual std::vector<Solution> prepare(const Request& request) = 0;
};

/// Where a driver is to queue its calls.
struct Venue {
  const harness::Device& device;
  harness::Stream& stream;
  std::string argument;  ///< What follows the ':' in the driver's name.
};

std::vector<std::string> driver_names();

/// The back end that a driver needs, or auto if any will do. Throws if there is no such driver.
wavemm_backend backend_of_driver(const std::string& name);

std::unique_ptr<Driver> open_driver(const std::string& name, const harness::Device& device,
                                    harness::Stream& stream);

std::unique_ptr<Driver> open_wavemm(const Venue& venue);
std::unique_ptr<Driver> open_blas(const Venue& venue);
std::unique_ptr<Driver> open_cblas(const Venue& venue);
// These are null unless their library's headers were there to build them with.
[[gnu::weak]] std::unique_ptr<Driver> open_cublas(const Venue& venue);
[[gnu::weak]] std::unique_ptr<Driver> open_cublaslt(const Venue& venue);
[[gnu::weak]] std::unique_ptr<Driver> open_rocblas(const Venue& venue);
[[gnu::weak]] std::unique_ptr<Driver> open_hipblaslt(const Venue& venue);
[[gnu::weak]] std::unique_ptr<Driver> open_clblast(const Venue& venue);
[[gnu::weak]] std::unique_ptr<Driver> open_onednn(const Venue& venue);

}  // namespace wavemm::bench
