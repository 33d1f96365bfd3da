#include "bench/input/command_line.hpp"

#include <CLI/CLI.hpp>

#include "bench/drivers/driver.hpp"
#include "core/error.hpp"

namespace wavemm::bench {
namespace {

std::string as_flag(std::string_view name) {
  return fmt::format("{}{}", name.size() == 1 ? "-" : "--", name);
}

void add_case_flags(CLI::App& app, Settings& settings) {
  for (const Key& key : kKeys) {
    const std::string flags =
        as_flag(key.name) + (key.alias.empty() ? "" : "," + as_flag(key.alias));
    const auto keep = [&settings, &key](const CLI::results_t& values) {
      settings[key.name] = values;
      return true;
    };
    app.add_option(flags, keep, std::string(key.help))
        ->type_name("VALUE")
        ->multi_option_policy(key.repeats ? CLI::MultiOptionPolicy::TakeAll
                                          : CLI::MultiOptionPolicy::Throw)
        ->group("The case (also YAML keys, which override these flags)");
  }
}

void add_run_flags(CLI::App& app, RunOptions& run) {
  app.add_option("-v,--verify", run.verify, "Check results against f64: bare, 0 or 1 [off]")
      ->expected(0, 1)
      ->default_str("1");  // The value of the bare switch.
  app.add_flag("--all_plans", run.all_plans, "Also time every plan that wavemm lists");
  app.add_flag("--latency", run.latency, "Also time the first call, and the host's part of a call");
  app.add_option("--rounds", run.rounds, "Timed replays of each contestant [about 0.12 s of them]")
      ->check(CLI::Range(1, 100'000));
  app.add_option("--replay_ms", run.replay_ms, "How long one replay should last [4]")
      ->check(CLI::Range(0.0, 1000.0));
}

void refuse_with(const CLI::App& app, const char* mode, const char* reason,
                 std::initializer_list<const char*> flags) {
  for (const char* flag : flags) {
    if (app.count(flag) == 0) continue;
    fail(WAVEMM_INVALID_ARGUMENT, "{} has no meaning with {}, which {}", flag, mode, reason);
  }
}

void check_combination(const CLI::App& app, const CommandLine& line) {
  const bool simulated = line.backend == WAVEMM_BACKEND_SIM;
  if (line.compile_only) {
    refuse_with(app, "--compile-only", "runs nothing",
                {"--info", "--backend", "--device", "--driver", "--verify", "--latency", "--rounds",
                 "--replay_ms"});
  } else if (line.emit) {
    fail(WAVEMM_INVALID_ARGUMENT, "--emit needs --compile-only");
  } else if (simulated) {
    refuse_with(app, "--backend sim", "times nothing", {"--latency", "--rounds", "--replay_ms"});
    refuse_with(app, "--backend sim", "takes --arch", {"--device"});
  } else if (line.arch) {
    fail(WAVEMM_INVALID_ARGUMENT,
         "--arch needs --backend sim to simulate that GPU, or --compile-only to compile for it");
  }
  if (!line.arch && !line.info && (line.compile_only || simulated)) {
    fail(WAVEMM_INVALID_ARGUMENT, "{} needs --arch, such as gfx1100, gfx942 or sm_80",
         simulated ? "--backend sim" : "--compile-only");
  }
}

}  // namespace

std::optional<CommandLine> parse_command_line(int argc, const char* const* argv) {
  std::vector<std::string> backends;
  while (const char* name = wavemm_backend_name(static_cast<wavemm_backend>(backends.size()))) {
    backends.emplace_back(name);
  }
  std::string backend = backends[WAVEMM_BACKEND_AUTO];

  CommandLine line;
  CLI::App app("Times and verifies D = alpha * op(A) * op(B) + beta * C.", "wavemm-bench");
  app.set_version_flag("--version", wavemm_version());
  app.add_flag("--info", line.info, "List the devices");
  app.add_option("--yaml", line.yaml, "Run the cases of a flat YAML list")->type_name("FILE");
  app.add_option("--filter", line.filter, "Run only cases whose name has a match")
      ->type_name("REGEX");
  app.add_option("--json", line.json, "Write one JSON object a line")->type_name("FILE");
  app.add_option("--driver", line.drivers, "Libraries to time in turn, with commas [wavemm]")
      ->delimiter(',')
      ->check(CLI::IsMember(driver_names()));
  app.add_option("--backend", backend, "auto is the best device present [auto]")
      ->check(CLI::IsMember(backends));
  app.add_option("--device", line.device, "The device's number within its back end [0]");
  app.add_option("--arch", line.arch, "The GPU for --backend sim or --compile-only: gfx1100, say")
      ->type_name("TARGET");
  app.add_flag("--compile-only", line.compile_only,
               "Compile the cases' kernels into the cache, with no GPU, and describe them");
  app.add_option("--emit", line.emit, "With --compile-only, write the code objects here")
      ->type_name("DIR");
  add_run_flags(app, line.run);
  add_case_flags(app, line.settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    fail(WAVEMM_INVALID_ARGUMENT, "{}; see --help", error.what());
  }
  line.backend =
      static_cast<wavemm_backend>(std::ranges::find(backends, backend) - backends.begin());
  check_combination(app, line);
  return line;
}

}  // namespace wavemm::bench
