#pragma once

#include <memory>
#include <span>
#include <vector>

#include "bench/contestant.hpp"
#include "bench/operands.hpp"
#include "bench/run_options.hpp"

namespace wavemm::bench {

/// Takes cases from their inputs to their results, on one stream of one device.
class Runner {
 public:
  Runner(const harness::Device& device, harness::Stream& stream,
         std::vector<std::unique_ptr<Driver>> drivers, const RunOptions& options);

  /// Compiles wavemm's kernels for all the cases, on all cores. What fails here is reported when
  /// its case runs.
  void prepare_ahead(std::span<const Case> cases);

  /// One result for each contestant. Whatever goes wrong ends up in the results.
  std::vector<Result> run(const Case& test);

 private:
  using Field = std::vector<Contestant>;

  [[nodiscard]] Field enter(const Case& test) const;
  void compete(const Case& test, Field& field);
  void add_alternatives(Field& field) const;
  void prepare(Field& field) const;
  void choose_finalists(Contestant& contestant) const;
  void time(const Case& test, Field& field) const;
  void simulate(Field& field, bool verified);
  /// Saves wavemm's fastest plan, if it beat the default by more than the timings' noise.
  static void save_best(Field& field);
  void verify(Field& field);
  [[nodiscard]] harness::Graph one_call(const Solution& solution) const;

  const harness::Device* device_;
  harness::Stream* stream_;
  std::vector<std::unique_ptr<Driver>> drivers_;
  RunOptions options_;
  Operands operands_;
};

}  // namespace wavemm::bench
