#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include <wavemm/wavemm.hpp>

#include "bench/input/initialization.hpp"
#include "bench/input/steps.hpp"

namespace wavemm::bench {

/// What a case asks of peers.
struct Tuning {
  /// More than any library offers.
  static constexpr int kAllSolutions = 4096;
  static constexpr std::int64_t kMostWorkspace = 128 << 20;

  int requested_solutions = 1;
  std::optional<int> solution_index;
  std::int64_t workspace_bytes = kMostWorkspace;
  std::uint32_t rocblas_flags = 0;
  std::optional<bool> atomics;
};

/// One product to time.
struct Case {
  std::string name;
  std::string origin;  ///< Where it was written: "file:line".
  bool named = false;  ///< Whether the user gave the name.
  /// Why it was not understood. If set, nothing below is valid.
  std::string fault;
  wavemm_status fault_status = WAVEMM_INVALID_ARGUMENT;

  Dialect dialect = Dialect::own;
  Function function;
  harness::Product product;  ///< Sizes, types and strides; no addresses.
  /// Of the product's transpose. See as_called().
  harness::Fusion fusion;
  bool transpose_a = false, transpose_b = false;
  bool pointer_arrays = false;
  bool in_place = false;  ///< C is read, and D overwrites it.
  Initialization initialization;
  /// Keys and values that ask for work which no driver runs.
  KeysAndValues extras;

  std::int64_t rotating_bytes = 0, least_copies = 1;
  std::int64_t iters = 0, cold_iters = 0;
  std::optional<std::int64_t> calls;  ///< In a logged workload.
  bool verify = false;
  Tuning tuning;
  std::vector<std::string> plans;
  std::string driver;  ///< The one that its file asks for, if any.
  std::vector<std::string> warnings;

  /// The part of the name before '/'; empty if there is none.
  [[nodiscard]] std::string family() const;
  /// "NT", say.
  [[nodiscard]] std::string layout() const;
  /// Of the batch, or groups.
  [[nodiscard]] std::int64_t count() const {
    return std::max(product.a.batches, product.d.batches);
  }
  /// Real multiplications and additions.
  [[nodiscard]] double operations() const;
  /// Those that a call has to read and write.
  [[nodiscard]] double bytes() const;
  /// Whether D could overwrite C.
  [[nodiscard]] bool c_is_like_d() const;
  /// Throws unless a driver may be asked to run it.
  void check_runnable() const;
};

/// The vendors' tools give a YAML list other defaults than a command line.
enum class Syntax : std::uint8_t { flags, yaml };

/// Understands settings. A bad one gives a faulty case; `origin` says where they were written.
Case make_case(const Settings& settings, const std::string& origin, Syntax syntax = Syntax::flags);

/// A case that cannot run, named as the settings say or else after its origin.
Case faulty_case(const Settings& settings, const std::string& origin, const Error& error);

}  // namespace wavemm::bench
