// wavemm-bench: input/ reads cases, drivers/ call libraries, timing/ measures, output/ reports.
#include <fmt/ranges.h>

#include <filesystem>
#include <iostream>
#include <map>
#include <regex>

#include "bench/compilation.hpp"
#include "bench/input/command_line.hpp"
#include "bench/input/yaml.hpp"
#include "bench/output/file.hpp"
#include "bench/output/json.hpp"
#include "bench/output/kernel_table.hpp"
#include "bench/output/table.hpp"
#include "bench/runner.hpp"
#include "core/error.hpp"
#include "harness/simulated_device.hpp"

namespace wavemm::bench {
namespace {

constexpr int kCaseFailed = 1;
constexpr int kCouldNotRun = 2;

void print_devices() {
  for (wavemm_backend backend = WAVEMM_BACKEND_CPU; wavemm_backend_name(backend) != nullptr;
       ++backend) {
    try {
      std::vector<std::string> simulated;
      for (const DeviceInfo& device : devices(backend)) {
        if (is_simulated(device)) {
          simulated.push_back(device.arch);
        } else {
          std::cout << describe(device) << '\n';
        }
      }
      if (!simulated.empty())
        std::cout << fmt::format("sim: --arch {}\n", fmt::join(simulated, " "));
    } catch (const Error& error) {
      std::cout << wavemm_backend_name(backend) << ": none: " << error.what() << '\n';
    }
  }
}

DeviceInfo choose_device(wavemm_backend backend, int index) {
  const std::vector<DeviceInfo> found = devices(backend);
  const wavemm_backend best = found.at(0).backend;
  for (const DeviceInfo& device : found) {
    if (device.backend == best && device.index == index) return device;
  }
  fail(WAVEMM_UNAVAILABLE, "there is no {} device {}; see --info", wavemm_backend_name(best),
       index);
}

std::vector<Case> choose_cases(const CommandLine& line) {
  std::vector<Case> cases = line.yaml ? read_yaml(*line.yaml, line.settings)
                                      : std::vector{make_case(line.settings, "command line")};
  if (line.filter.empty()) return cases;
  try {
    const std::regex filter(line.filter);
    std::erase_if(cases, [&](const Case& test) { return !std::regex_search(test.name, filter); });
  } catch (const std::regex_error& error) {
    fail(WAVEMM_INVALID_ARGUMENT, "--filter '{}' is no regular expression: {}", line.filter,
         error.what());
  }
  if (cases.empty()) fail(WAVEMM_INVALID_ARGUMENT, "no case matches --filter '{}'", line.filter);
  return cases;
}

std::optional<OutputFile> open_json(const CommandLine& line) {
  if (!line.json) return {};
  if (std::error_code absent;
      line.yaml && std::filesystem::equivalent(*line.yaml, *line.json, absent)) {
    fail(WAVEMM_INVALID_ARGUMENT, "--json would overwrite the input {}", *line.yaml);
  }
  return OutputFile(*line.json);
}

using Tally = std::map<Status, int>;

Tally run_cases(const CommandLine& line, const std::vector<Case>& cases) {
  const auto device = line.arch ? harness::open_simulated_device(*line.arch)
                                : harness::open_device(choose_device(line.backend, line.device));
  const auto stream = device->make_stream();
  std::vector<std::unique_ptr<Driver>> drivers;
  drivers.reserve(line.drivers.size());
  for (const std::string& name : line.drivers)
    drivers.push_back(open_driver(name, *device, *stream));
  Runner runner(*device, *stream, std::move(drivers), line.run);

  std::optional<OutputFile> json = open_json(line);
  Table table(cases, device->info(), line.run.latency);
  std::cout << table.header() << std::flush;
  Tally tally;
  for (const Case& test : cases) {
    const std::vector<Result> results = runner.run(test);
    std::cout << table.rows(test, results) << std::flush;
    for (const Result& result : results) {
      ++tally[result.status];
      if (json) json->write(json_line(test, result, device->info()));
    }
  }
  std::cout << table.summary();
  return tally;
}

Tally compile_cases(const CommandLine& line, const std::vector<Case>& cases) {
  const std::string arch = line.arch.value_or("");
  Compilation compilation(arch, line.run.all_plans, line.emit);
  std::optional<OutputFile> json = open_json(line);
  std::cout << kernel_header(arch) << std::flush;
  Tally tally;
  for (const Case& test : cases) {
    const std::vector<Result> results = compilation.run(test);
    std::cout << kernel_rows(test, results) << std::flush;
    for (const Result& result : results) {
      ++tally[result.status];
      if (json) json->write(kernel_json_lines(test, result, arch));
    }
  }
  std::cout << "\nDistinct kernels: " << compilation.distinct_kernels() << '\n';
  return tally;
}

int run(const CommandLine& line) {
  if (line.info) {
    print_devices();
    return 0;
  }
  const Tally tally = (line.compile_only ? compile_cases : run_cases)(line, choose_cases(line));
  std::vector<std::string> counts;
  for (const auto& [status, count] : tally) {
    counts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  std::cout << fmt::format("{}\n", fmt::join(counts, ", "));
  return tally.contains(Status::failed) ? kCaseFailed : 0;
}

}  // namespace
}  // namespace wavemm::bench

int main(int argc, char** argv) {
  using namespace wavemm::bench;
  try {
    const std::optional<CommandLine> line = parse_command_line(argc, argv);
    return line ? run(*line) : 0;
  } catch (const std::exception& error) {
    std::cerr << "wavemm-bench: " << printable(error.what()) << '\n';
    return kCouldNotRun;
  }
}
