// wavemm-bench: input/ reads cases, drivers/ call libraries, timing/ measures, output/ reports.
#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <map>
#include <regex>

#include "bench/compilation.hpp"
#include "bench/input/command_line.hpp"
#include "bench/input/random_cases.hpp"
#include "bench/input/replay.hpp"
#include "bench/input/yaml.hpp"
#include "bench/output/console.hpp"
#include "bench/output/file.hpp"
#include "bench/output/json.hpp"
#include "bench/output/kernel_table.hpp"
#include "bench/runner.hpp"
#include "core/error.hpp"
#include "harness/simulated_device.hpp"

namespace wavemm::bench {
namespace {

constexpr int kCaseFailed = 1;
constexpr int kCouldNotRun = 2;

void warn(const std::string& message) {
  std::cerr << "wavemm-bench: " << printable(message) << '\n';
}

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
      if (!simulated.empty()) std::cout << formatted("sim: --arch {}\n", fmt::join(simulated, " "));
    } catch (const Error& error) {
      std::cout << wavemm_backend_name(backend) << ": none: " << error.what() << '\n';
    }
  }
  try {
    const std::string path = tuning_file();
    std::cout << "tuning file: " << path << '\n';
  } catch (const Error& error) {
    std::cout << "no tuning file: " << error.what() << '\n';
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

std::unique_ptr<harness::Device> open_device(const CommandLine& line) {
  wavemm_backend backend = line.backend;
  std::string insisting;
  for (const std::string& driver : line.drivers) {
    const wavemm_backend needed = backend_of_driver(driver);
    if (backend != WAVEMM_BACKEND_AUTO || needed == WAVEMM_BACKEND_AUTO) continue;
    backend = needed;
    insisting = formatted("the {} driver has no device: ", driver);
  }
  if (line.arch) return harness::open_simulated_device(*line.arch);
  try {
    return harness::open_device(choose_device(backend, line.device));
  } catch (const Error& error) {
    throw Error(error.status(), insisting + error.what());
  }
}

/// Those of --driver. Without it, wavemm and those that the cases ask for and this machine has.
std::vector<std::unique_ptr<Driver>> open_drivers(const CommandLine& line,
                                                  const std::vector<Case>& cases,
                                                  const harness::Device& device,
                                                  harness::Stream& stream) {
  std::vector<std::unique_ptr<Driver>> drivers;
  std::set<std::string> tried{""};
  for (const std::string& name :
       line.drivers.empty() ? std::vector<std::string>{"wavemm"} : line.drivers) {
    if (tried.insert(name).second || name.empty())
      drivers.push_back(open_driver(name, device, stream));
  }
  for (const Case& test : cases) {
    if (!line.drivers.empty() || !tried.insert(lower_case(test.driver)).second) continue;
    try {
      // A file must not be able to load code.
      if (test.driver.find(':') != std::string::npos)
        fail(WAVEMM_INVALID_ARGUMENT, "only --driver may name a library's path");
      drivers.push_back(open_driver(test.driver, device, stream));
    } catch (const Error& error) {
      warn(formatted("{}: running without {}: {}", test.origin, test.driver, error.what()));
    }
  }
  return drivers;
}

Workload read_workload(const CommandLine& line) {
  if (line.yaml) return read_yaml(*line.yaml, line.settings);
  if (line.replay) return read_log(*line.replay, line.settings);
  if (line.random != 0) return random_cases(line.random, line.seed, line.settings);
  Workload workload;
  workload.add(make_case(line.settings, "command line"));
  return workload;
}

std::vector<Case> choose_cases(const CommandLine& line) {
  Workload workload = read_workload(line);
  for (const std::string& warning : workload.warnings) warn(warning);
  std::vector<Case> cases = std::move(workload.cases);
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
  const std::string input = line.yaml.value_or(line.replay.value_or(""));
  if (std::error_code absent; std::filesystem::equivalent(input, *line.json, absent)) {
    fail(WAVEMM_INVALID_ARGUMENT, "--json would overwrite the input {}", input);
  }
  return OutputFile(*line.json);
}

using Tally = std::map<Status, int>;

bool prints_csv(const CommandLine& line) {
  const bool times = !line.arch && !line.run.list;
  return line.csv || (times && !line.table && isatty(STDOUT_FILENO) == 0);
}

Tally run_cases(const CommandLine& line, const std::vector<Case>& cases) {
  const auto device = open_device(line);
  const auto stream = device->make_stream();
  std::vector<std::unique_ptr<Driver>> drivers = open_drivers(line, cases, *device, *stream);
  std::vector<std::string> names(drivers.size());
  std::ranges::transform(drivers, names.begin(), &Driver::name);
  Runner runner(*device, *stream, std::move(drivers), line.run);

  std::optional<OutputFile> json = open_json(line);
  Console console(cases, names, device->info(), line.run.latency, prints_csv(line));
  console.show_progress("Preparing kernels");
  runner.prepare_ahead(cases);
  Tally tally;
  for (const Case& test : cases) {
    console.starting(test);
    const std::vector<Result> results = runner.run(test);
    for (const Result& result : results) {
      ++tally[result.status];
      if (json) json->write(json_line(test, result, device->info()));
    }
    console.ended(test, results);
  }
  console.finish();
  return tally;
}

Tally list_cases(const CommandLine& line, const std::vector<Case>& cases) {
  for (const std::string& driver : line.drivers) backend_of_driver(driver);
  std::optional<OutputFile> json = open_json(line);
  Tally tally;
  for (const Case& test : cases) {
    Result verdict;
    try {
      test.check_runnable();
    } catch (const Error& error) {
      verdict = {.status = status_of(error), .message = error.what()};
    }
    ++tally[verdict.status];
    std::cout << yaml_line(test);
    if (json) json->write(case_json_line(test, verdict));
  }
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
  const Tally tally = (line.dry_run        ? list_cases
                       : line.compile_only ? compile_cases
                                           : run_cases)(line, choose_cases(line));
  std::vector<std::string> counts;
  for (const auto& [status, count] : tally) {
    counts.push_back(formatted("{} {}", count, name_of(status)));
  }
  (line.dry_run || prints_csv(line) ? std::cerr : std::cout)
      << formatted("{}\n", fmt::join(counts, ", "));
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
    warn(error.what());
    return kCouldNotRun;
  }
}
