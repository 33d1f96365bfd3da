// wavemm-bench: input/ reads cases, drivers/ call libraries, timing/ measures, output/ reports.
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <regex>

#include "bench/input/command_line.hpp"
#include "bench/input/yaml.hpp"
#include "bench/output/json.hpp"
#include "bench/output/table.hpp"
#include "bench/runner.hpp"
#include "core/error.hpp"

namespace wavemm::bench {
namespace {

constexpr int kCaseFailed = 1;
constexpr int kCouldNotRun = 2;

void print_devices() {
  for (wavemm_backend backend = WAVEMM_BACKEND_CPU; wavemm_backend_name(backend) != nullptr;
       ++backend) {
    try {
      for (const DeviceInfo& device : devices(backend)) std::cout << describe(device) << '\n';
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

void check_writes(const std::ofstream& file, const std::string& path) {
  if (!file) fail(WAVEMM_INVALID_ARGUMENT, "cannot write {}: {}", path, std::strerror(errno));
}

std::ofstream open_json(const CommandLine& line) {
  if (!line.json) return {};
  if (std::error_code absent;
      line.yaml && std::filesystem::equivalent(*line.yaml, *line.json, absent)) {
    fail(WAVEMM_INVALID_ARGUMENT, "--json would overwrite the input {}", *line.yaml);
  }
  std::ofstream file(*line.json);
  check_writes(file, *line.json);
  return file;
}

int run(const CommandLine& line) {
  if (line.info) {
    print_devices();
    return 0;
  }
  const std::vector<Case> cases = choose_cases(line);
  const auto device = harness::open_device(choose_device(line.backend, line.device));
  const auto stream = device->make_stream();
  std::vector<std::unique_ptr<Driver>> drivers;
  drivers.reserve(line.drivers.size());
  for (const std::string& name : line.drivers)
    drivers.push_back(open_driver(name, *device, *stream));
  Runner runner(*device, *stream, std::move(drivers), line.run);

  std::ofstream json = open_json(line);
  Table table(cases, device->info(), line.run.latency);
  std::cout << table.header() << std::flush;
  bool failed = false;
  for (const Case& test : cases) {
    const std::vector<Result> results = runner.run(test);
    std::cout << table.rows(test, results) << std::flush;
    for (const Result& result : results) {
      failed = failed || result.status == Status::failed;
      if (!line.json) continue;
      json << json_line(test, result, device->info()) << std::flush;
      check_writes(json, *line.json);
    }
  }
  std::cout << table.summary();
  return failed ? kCaseFailed : 0;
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
