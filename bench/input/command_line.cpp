#include "bench/input/command_line.hpp"

#include <CLI/CLI.hpp>

#include "bench/drivers/driver.hpp"
#include "bench/input/workload.hpp"
#include "core/error.hpp"

namespace wavemm::bench {
namespace {

std::string as_flag(std::string_view name) {
  return formatted("{}{}", name.size() == 1 ? "-" : "--", name);
}

const char* group_of(const Key& key) {
  switch (key.role) {
    case Key::Role::extra:
      return "Understood, but make the case unsupported";
    case Key::Role::noted:
    case Key::Role::inert:
      return "Accepted, with no effect on the product";
    default:
      return "The case (also YAML keys, which override these flags)";
  }
}

void add_case_flags(CLI::App& app, Settings& settings, bool logged) {
  app.option_defaults()->ignore_case();
  for (const Key& key : all_keys()) {
    if (key.role == Key::Role::of_file && !logged) continue;
    std::vector<std::string> flags;
    for (const std::string_view name : split(key.spellings, ',')) flags.push_back(as_flag(name));
    const auto keep = [&settings, &key](const CLI::results_t& values) {
      settings[key.name()] = values;
      return true;
    };
    CLI::Option* option = app.add_option(fmt::to_string(fmt::join(flags, ",")), keep,
                                         std::string(key.help.substr(key.may_be_bare() ? 1 : 0)))
                              ->type_name(key.may_be_bare() ? "" : "VALUE")
                              ->group(group_of(key));
    if (key.may_be_bare()) option->expected(0, 1)->default_str("1");
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

void add_file_flags(CLI::App& app, CommandLine& line) {
  CLI::Option* yaml =
      app.add_option("--yaml", line.yaml, "Run the cases of a flat YAML list")->type_name("FILE");
  CLI::Option* replay = app.add_option("--replay", line.replay, "Run the products in a log")
                            ->type_name("FILE")
                            ->excludes(yaml);
  CLI::Option* random = app.add_option("--random", line.random, "Run this many random cases")
                            ->check(CLI::Range(std::size_t{1}, Workload::kMaxCases))
                            ->excludes(yaml, replay);
  app.add_option("--seed", line.seed, "Which ones [1]")->needs(random);
  app.add_option("--filter", line.filter, "Run only cases whose name has a match")
      ->type_name("REGEX");
  app.add_flag("--dry-run", line.dry_run, "Print the cases as understood, and need no device");
  app.add_option("--json", line.json, "Write one JSON object a line")->type_name("FILE");
  CLI::Option* csv = app.add_flag("--csv", line.csv, "Print the dialect's CSV [if piped]");
  app.add_flag("--table", line.table, "Print the table [on a terminal]")->excludes(csv);
}

void add_run_flags(CLI::App& app, RunOptions& run) {
  app.add_option("-v,--verify", run.verify, "Check results against f64: bare, 0 or 1 [off]")
      ->expected(0, 1)
      ->default_str("1");  // The value of the bare switch.
  app.add_flag("--all_plans", run.all_plans, "Also time every plan that wavemm lists");
  app.add_flag("--all_solutions", run.all_solutions, "Also time every solution that a peer lists");
  app.add_flag("--list_solutions", run.list,
               "List each driver's plans or solutions, and time none");
  app.add_flag("--save_best", run.save_best,
               "Verify, and put a plan that beats the default in the tuning file");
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
                 "--replay_ms", "--csv", "--all_solutions", "--list_solutions", "--dry-run",
                 "--save_best"});
  } else if (line.emit) {
    fail(WAVEMM_INVALID_ARGUMENT, "--emit needs --compile-only");
  } else if (simulated) {
    refuse_with(app, "--backend sim", "times nothing",
                {"--latency", "--rounds", "--replay_ms", "--save_best"});
    refuse_with(app, "--backend sim", "takes --arch", {"--device"});
  } else if (line.arch) {
    fail(WAVEMM_INVALID_ARGUMENT,
         "--arch needs --backend sim to simulate that GPU, or --compile-only to compile for it");
  }
  if (line.run.list)
    refuse_with(app, "--list_solutions", "times nothing",
                {"--csv", "--verify", "--latency", "--save_best"});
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
  add_file_flags(app, line);
  app.add_option("--driver", line.drivers,
                 formatted("Libraries to time in turn, with commas: {} [wavemm]",
                           fmt::join(driver_names(), " ")))
      ->delimiter(',');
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
  add_case_flags(app, line.settings, false);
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
  const Dialect spoken = dialect_of_program(argv[0]).value_or(Dialect::own);
  if (spoken != Dialect::own) line.settings.insert({"dialect", {std::string(name_of(spoken))}});
  // A misspelt one would otherwise fail every case.
  std::ignore = Reader(line.settings).choice("dialect", spoken, kDialects);
  return line;
}

FlagParser make_flag_parser() {
  struct State {
    CLI::App app;
    Settings settings;
  };
  const auto state = std::make_shared<State>();
  state->app.set_help_flag();
  state->app.allow_extras();
  add_case_flags(state->app, state->settings, true);
  return [state](const std::string& flags) {
    state->settings.clear();
    try {
      state->app.clear();
      state->app.parse(flags);
    } catch (const CLI::Error& error) {
      fail(WAVEMM_INVALID_ARGUMENT, "{}", error.what());
    }
    return ParsedFlags{state->settings, state->app.remaining()};
  };
}

}  // namespace wavemm::bench
