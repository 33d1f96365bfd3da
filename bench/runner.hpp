#pragma once

#include <memory>
#include <vector>

#include "bench/drivers/driver.hpp"
#include "bench/operands.hpp"
#include "bench/result.hpp"
#include "bench/run_options.hpp"

namespace wavemm::bench {

/// Takes cases from their inputs to their results, on one stream of one device.
class Runner {
 public:
  Runner(const harness::Device& device, harness::Stream& stream,
         std::vector<std::unique_ptr<Driver>> drivers, const RunOptions& options);

  /// One result for each contestant: a driver's own choice, or a plan that was asked for. Whatever
  /// goes wrong ends up in the results.
  std::vector<Result> run(const Case& test);

 private:
  struct Contestant;
  using Field = std::vector<Contestant>;

  void compete(const Case& test, Field& field);
  static void add_listed_plans(Field& field);
  void prepare(Field& field) const;
  void choose_finalists(Contestant& contestant) const;
  void time(const Case& test, Field& field) const;
  void simulate(Field& field);
  void verify(Field& field);

  const harness::Device* device_;
  harness::Stream* stream_;
  std::vector<std::unique_ptr<Driver>> drivers_;
  RunOptions options_;
  Operands operands_;
};

}  // namespace wavemm::bench
