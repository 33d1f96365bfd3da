#include "bench/input/workload.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/error.hpp"

namespace wavemm::bench {
namespace {

std::string yaml_text(std::string_view text) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  return formatted("'{}'", fmt::join(split(text, '\''), "''"));
}

/// The keys that say what the case computes and how it is run, less its counts of calls.
std::string work_of(const Case& test) {
  const harness::Product& it = test.product;
  const std::array<std::pair<char, harness::Matrix>, 4> operands{
      {{'a', test.transpose_a ? it.a.transposed() : it.a},
       {'b', test.transpose_b ? it.b.transposed() : it.b},
       {'c', it.c},
       {'d', it.d}}};
  std::string text = formatted("name: {}", yaml_text(test.name));
  const auto add = [&](std::string_view key, const auto& value, bool wanted = true) {
    if (wanted) text += formatted(", {}: {}", key, value);
  };
  add("m", it.d.rows);
  add("n", it.d.cols);
  add("k", it.a.cols);
  add("batch_count", test.count());
  add("batch_mode", 1, test.pointer_arrays);
  add("transA", test.layout()[0]);
  add("transB", test.layout()[1]);
  for (const auto& [name, matrix] : operands)
    add(formatted("{}_type", name), flag_name(matrix.type));
  const bool other_compute = std::ranges::any_of(
      test.extras, [](const auto& extra) { return extra.first == "compute_type"; });
  add("compute_type", flag_name(it.compute), !other_compute);
  add("math", kMaths.at(it.math).name, it.math != WAVEMM_MATH_DEFAULT);
  add("alpha", it.alpha);
  add("alphai", it.alpha_imag, it.alpha_imag != 0);
  add("beta", it.beta);
  add("betai", it.beta_imag, it.beta_imag != 0);
  add("c_equal_d", test.in_place, it.reads_c());
  for (const auto& [name, matrix] : operands) add(formatted("ld{}", name), matrix.col_stride);
  bool overlapping = false;
  for (const auto& [name, matrix] : operands) {
    add(formatted("stride_{}", name), matrix.batch_stride, matrix.batches > 1);
    overlapping |= matrix.batch_stride < matrix.col_stride * matrix.cols;
  }
  add("any_stride", true, overlapping);
  for (const auto& [key, value] : keys_of(test.fusion.steps)) add(key, value);
  for (const auto& [key, value] : test.extras) add(key, yaml_text(value));
  add("dialect", name_of(test.dialect));
  add("initialization", yaml_text(test.initialization.name));
  if (test.initialization.name == "constant") {
    add("constant_a", test.initialization.a.draw(0));
    add("constant_b", test.initialization.b.draw(0));
    add("constant_c", test.initialization.c.draw(0));
  }
  const bool whole_mib = test.rotating_bytes % (1 << 20) == 0;
  add("rotating", test.rotating_bytes >> 20, whole_mib && test.rotating_bytes != 0);
  add("flush_memory_size", test.rotating_bytes, !whole_mib);
  add("flush_batch_count", test.least_copies, test.least_copies > 1);
  const Tuning& tuning = test.tuning;
  add("requested_solution", tuning.requested_solutions, tuning.requested_solutions != 1);
  add("solution_index", tuning.solution_index.value_or(0), tuning.solution_index.has_value());
  add("workspace", tuning.workspace_bytes, tuning.workspace_bytes != Tuning::kMostWorkspace);
  add("flags", tuning.rocblas_flags, tuning.rocblas_flags != 0);
  if (tuning.atomics) add(*tuning.atomics ? "atomics_allowed" : "atomics_not_allowed", true);
  std::vector<std::string> plans(test.plans.size());
  std::ranges::transform(test.plans, plans.begin(), yaml_text);
  add("plan", formatted("[{}]", fmt::join(plans, ", ")), !plans.empty());
  add("driver", yaml_text(test.driver), !test.driver.empty());
  add("verify", true, test.verify);
  return text;
}

}  // namespace

std::size_t Workload::add(Case test) {
  for (const std::string& warning : test.warnings) warn(test.origin, warning);
  if (test.calls) {
    const auto [entry, is_new] = places_.emplace(work_of(test), cases.size());
    if (!is_new) {
      Case& earlier = cases[entry->second];
      earlier.calls = std::min(*earlier.calls + *test.calls, Reader::kMaxElements);
      earlier.iters = std::max(earlier.iters, test.iters);
      earlier.cold_iters = std::max(earlier.cold_iters, test.cold_iters);
      return entry->second;
    }
  }
  if (cases.size() == kMaxCases) {
    fail(WAVEMM_INVALID_ARGUMENT, "{}: over the limit of {} cases", test.origin, kMaxCases);
  }
  cases.push_back(std::move(test));
  return cases.size() - 1;
}

void Workload::warn(const std::string& origin, const std::string& message) {
  if (said_.insert(message).second) warnings.push_back(formatted("{}: {}", origin, message));
}

bool Workload::skips(const Settings& settings, const std::string& origin) {
  const auto found = settings.find(function_key(Reader(settings)));
  if (found == settings.end() || function_named(found->second.front())) return false;
  warn(origin, formatted("skipping '{}', which is no GEMM", found->second.front()));
  return true;
}

std::string yaml_line(const Case& test) {
  if (!test.fault.empty()) {
    const char* status = test.fault_status == WAVEMM_UNSUPPORTED ? "unsupported" : "failed";
    return printable(formatted("# {}: {}", status, test.fault)) + '\n';
  }
  std::string text = work_of(test);
  if (test.iters != 0) text += formatted(", iters: {}", test.iters);
  if (test.cold_iters != 0) text += formatted(", cold_iters: {}", test.cold_iters);
  if (test.calls) text += formatted(", call_count: {}", *test.calls);
  return formatted("- {{{}}}{}\n", printable(text), test.extras.empty() ? "" : "  # unsupported");
}

std::string read_file(const std::string& path, std::size_t limit_mib) {
  std::ifstream file(path, std::ios::binary);
  std::string text, piece(1 << 16, '\0');
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    text.append(piece, 0, file.gcount());
    if (text.size() > limit_mib << 20) {
      fail(WAVEMM_INVALID_ARGUMENT, "{} is over the limit of {} MiB", path, limit_mib);
    }
  }
  if (!file.is_open() || file.bad()) {
    fail(WAVEMM_INVALID_ARGUMENT, "cannot read {}: {}", path, std::strerror(errno));
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return text;
}

}  // namespace wavemm::bench
