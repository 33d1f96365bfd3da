#include "bench/input/replay.hpp"

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "bench/input/command_line.hpp"
#include "bench/input/yaml.hpp"
#include "core/error.hpp"
#include "core/number.hpp"

namespace wavemm::bench {
namespace {

constexpr std::size_t kMaxFileMib = 256;
constexpr std::size_t kMaxLineBytes = 16 << 10;
constexpr std::size_t kMaxDistinctLines = 10 * Workload::kMaxCases;
constexpr std::string_view kLogPrefix = "wavemm: m=";

/// "f16_r" for "f16", and nothing for what is no type.
std::string flag_of(std::string_view logged) {
  const auto* found = std::ranges::find(harness::kTypeFacts, logged, &harness::TypeFacts::name);
  if (found == harness::kTypeFacts.end()) return {};
  return std::string(flag_name(static_cast<harness::Type>(found - harness::kTypeFacts.begin())));
}

/// An operand in a line of WAVEMM_LOG: "f16(1,64,0)", and a '*' if it is conjugated.
struct LoggedOperand {
  explicit LoggedOperand(const std::string& text) : conjugate(text.ends_with('*')) {
    const std::size_t open = text.find('(');
    const std::string strides = text.substr(open + 1, text.find(')') - open - 1);
    const std::vector<std::string_view> parts = split(strides, ',');
    type = flag_of(text.substr(0, open));
    const auto row = parse_number<std::int64_t>(parts[0]);
    if (type.empty() || parts.size() != 3 || !row || !parse_number<std::int64_t>(parts[1])) {
      fail(WAVEMM_INVALID_ARGUMENT, "'{}' is no operand, such as f16(1,64,0)", text);
    }
    row_stride = *row;
    col_stride = *parse_number<std::int64_t>(parts[1]);
    batch_stride = parts[2];
  }

  /// The leading dimension, or 0 for packed, if this is a column-major matrix of such a size.
  [[nodiscard]] std::optional<std::int64_t> ld(std::int64_t rows, std::int64_t cols) const {
    const bool fits = (rows == 1 || row_stride == 1) && (cols == 1 || col_stride >= rows);
    return fits ? std::optional(cols == 1 ? 0 : col_stride) : std::nullopt;
  }

  [[nodiscard]] LoggedOperand transposed() const {
    LoggedOperand other = *this;
    std::swap(other.row_stride, other.col_stride);
    return other;
  }

  bool conjugate;
  std::string type, batch_stride;
  std::int64_t row_stride = 0, col_stride = 0;
};

/// The call in a line of WAVEMM_LOG, in the terms of BLAS.
class LoggedCall {
 public:
  explicit LoggedCall(std::string_view text) {
    for (const std::string_view word : split(text.substr(0, text.find(" |")), ' ')) {
      const std::size_t equals = word.find('=');
      if (equals != std::string::npos)
        fields_[word.substr(0, equals)] = {std::string(word.substr(equals + 1))};
    }
  }

  /// Nothing if it multiplied nothing.
  std::optional<Settings> settings() {
    const Reader read(fields_);
    for (const char* key : {"m", "n", "k", "batches", "alpha", "beta", "a", "b", "c", "d"}) {
      if (!read.has(key)) fail(WAVEMM_INVALID_ARGUMENT, "the line has no {}=", key);
    }
    std::int64_t m = read.integer("m", 0, 0), n = read.integer("n", 0, 0);
    const std::int64_t k = read.integer("k", 0, 0);
    if (m == 0 || n == 0 || k == 0 || read.integer("batches", 0, 0) == 0) return std::nullopt;
    std::array operands{LoggedOperand(read.text("a")), LoggedOperand(read.text("b")),
                        LoggedOperand(read.text("c")), LoggedOperand(read.text("d"))};
    auto& [a, b, c, d] = operands;
    // The bench gives wavemm the transpose of a case with a fusion.
    const bool turned = !d.ld(m, n) || (is_oriented(read) && d.transposed().ld(n, m));
    if (turned) {  // Then D' = B' * A'.
      operands = {b.transposed(), a.transposed(), c.transposed(), d.transposed()};
      std::swap(m, n);
    }
    set("m", m);
    set("n", n);
    set("k", k);
    set("batch_count", read.text("batches"));
    set("any_stride", 1);
    set("dialect", "wavemm");
    set_scalar("alpha", read.text("alpha"));
    set_scalar("beta", read.text("beta"));
    set_operand('a', a, read.has("gated") ? 2 * m : m, k);
    set_operand('b', b, k, n);
    set_operand('c', read.text("beta") == "0" ? d : c, m, n);
    set_operand('d', d, m, n);
    if (read.has("sum_type")) set("compute_type", a.type);
    if (read.has("math")) set("math", read.text("math"));
    set_fusion(read, turned);
    return settings_;
  }

 private:
  static bool is_oriented(const Reader& read) {
    return read.has("gated") || read.has("groups") || read.has("batch_invariant") ||
           read.has("b_scales");
  }

  void set_fusion(const Reader& read, bool turned) {
    if (!turned && (read.has("gated") || read.has("groups") || read.has("b_zeros"))) {
      fail(WAVEMM_UNSUPPORTED,
           "a gated, grouped or quantized product replays only with a row-major D");
    }
    const auto type_in = [&](const char* key) {
      return flag_of(split(read.text(key), ':').front());
    };
    const auto last_part = [&](const char* key) {
      return std::string(split(read.text(key), ':').back());
    };
    if (read.has("bias")) {
      set("bias_vector", 1);
      set("bias_type", type_in("bias"));
      set("bias_along", (last_part("bias") == "n") == turned ? 'm' : 'n');
    }
    if (read.has("before")) {
      set("use_e", 1);
      set("aux_type", type_in("before"));
    }
    if (const std::string name = read.text("activation"); !name.empty())
      set("activation_type", name == "gelu" ? "gelu_erf" : name);
    if (read.has("a_scales")) set(turned ? "scaleB" : "scaleA", last_part("a_scales"));
    if (read.has("b_scales")) set(turned ? "scaleA" : "scaleB", last_part("b_scales"));
    if (read.has("groups")) set("groups", read.text("groups") == "m" ? 'n' : 'k');
    for (const auto& [logged, key] : {std::pair{"gated", "gated"},
                                      {"scale", "scaleD"},
                                      {"amax", "amaxD"},
                                      {"b_zeros", "zero_points"},
                                      {"batch_invariant", "batch_invariant"}}) {
      if (read.has(logged)) set(key, 1);
    }
  }

  void set(const std::string& key, const auto& value) {
    settings_[find_key(key)->name()] = {fmt::to_string(value)};
  }

  /// "2", or "2-1e-05i".
  void set_scalar(const std::string& key, const std::string& text) {
    if (!text.ends_with('i')) return set(key, text);
    double real = 0;
    const char* sign = std::from_chars(text.data(), &text.back(), real).ptr;
    set(key, std::string_view(text.data(), sign));
    set(key + 'i', std::string_view(*sign == '+' ? sign + 1 : sign, &text.back()));
  }

  void set_operand(char name, const LoggedOperand& operand, std::int64_t rows, std::int64_t cols) {
    const bool input = name < 'c';
    const bool transposed = input && (operand.conjugate || !operand.ld(rows, cols));
    const auto ld = transposed ? operand.transposed().ld(cols, rows) : operand.ld(rows, cols);
    if (!ld || operand.batch_stride.starts_with('-')) {
      fail(WAVEMM_UNSUPPORTED, "an operand has a layout that BLAS cannot describe");
    }
    if (input) set(formatted("trans{}", name), operand.conjugate ? 'C' : transposed ? 'T' : 'N');
    set(formatted("{}_type", name), operand.type);
    set(formatted("ld{}", name), *ld);
    if (operand.batch_stride == "pointers") return set("batch_mode", 1);
    set(formatted("stride_{}", name), operand.batch_stride);
  }

  Settings fields_, settings_;
};

struct Command {
  Dialect dialect;
  std::string flags;
};

/// Finds a known program that is followed by flags, which end where a shell would end them.
std::optional<Command> find_command(const std::string& line) {
  std::istringstream words(line);
  for (std::string word; words >> word && !word.starts_with('#');) {
    const std::optional<Dialect> dialect = dialect_of_program(word);
    if (!dialect || (words >> std::ws).peek() != '-') continue;
    std::string flags;
    std::getline(words, flags);
    for (const char* end : {" 2>", " #", "\t#", ";", "|", "&", ">"})
      flags = flags.substr(0, flags.find(end));
    return Command{*dialect, flags};
  }
  return std::nullopt;
}

class LogReader {
 public:
  LogReader(std::string path, Settings defaults)
      : path_(std::move(path)), defaults_(std::move(defaults)) {
    defaults_.insert({"call_count", {"1"}});
  }

  void read(const std::string& line, std::int64_t number) {
    const std::string lower = lower_case(line);
    const bool profile = line.starts_with("- {") && lower.find("function:") != std::string::npos;
    const std::size_t logged = line.find(kLogPrefix);
    if (!profile && logged == std::string::npos && lower.find("-bench") == std::string::npos)
      return;
    if (profile) return add_yaml_items(line, path_, number, defaults_, workload);

    const std::optional<Command> command = find_command(line);
    if (!command && logged == std::string::npos) return;
    // Most lines of a long log are repeats, and parsing is slow.
    const std::string key = command ? formatted("{} {}", name_of(command->dialect), command->flags)
                                    : line.substr(logged);
    const auto [entry, is_new] = seen_.try_emplace(key);
    Seen& seen = entry->second;
    if (is_new) {
      const std::string origin = formatted("{}:{}", path_, number);
      if (seen_.size() > kMaxDistinctLines) {
        fail(WAVEMM_INVALID_ARGUMENT, "{}: over the limit of {} distinct calls", origin,
             kMaxDistinctLines);
      }
      if (std::optional<Case> test = case_of(command, key, origin)) {
        seen.calls = test->calls.value_or(0);
        seen.place = workload.add(*std::move(test));
      }
    } else if (seen.calls != 0) {
      std::optional<std::int64_t>& calls = workload.cases[seen.place].calls;
      calls = std::min(*calls + seen.calls, Reader::kMaxElements);
    }
  }

  Workload workload;

 private:
  struct Seen {
    std::size_t place = 0;
    std::int64_t calls = 0;  ///< What each repeat adds.
  };

  std::optional<Case> case_of(const std::optional<Command>& command, const std::string& text,
                              const std::string& origin) {
    try {
      if (text.size() > kMaxLineBytes) {
        fail(WAVEMM_INVALID_ARGUMENT, "the line is over the limit of {} KiB", kMaxLineBytes >> 10);
      }
      std::optional<Settings> settings =
          command ? settings_of(*command, origin) : LoggedCall(text).settings();
      if (!settings) return std::nullopt;
      settings->insert(defaults_.begin(), defaults_.end());
      return make_case(*settings, origin);
    } catch (const Error& error) {
      return faulty_case({}, origin, error);
    }
  }

  std::optional<Settings> settings_of(const Command& command, const std::string& origin) {
    auto [settings, unknown] = parse_flags_(command.flags);
    if (workload.skips(settings, origin)) return std::nullopt;
    if (!unknown.empty())
      fail(WAVEMM_INVALID_ARGUMENT, "'{}' is no flag of a case; see --help", unknown[0]);
    if (command.dialect != Dialect::own) {
      settings.insert({"dialect", {std::string(name_of(command.dialect))}});
    }
    return settings;
  }

  std::string path_;
  Settings defaults_;
  FlagParser parse_flags_ = make_flag_parser();
  std::unordered_map<std::string, Seen> seen_;
};

}  // namespace

Workload read_log(const std::string& path, const Settings& defaults) {
  std::istringstream text(read_file(path, kMaxFileMib));
  LogReader reader(path, defaults);
  std::string command;
  std::int64_t number = 0, first = 1;
  for (std::string line; std::getline(text, line);) {
    ++number;
    line.erase(line.find_last_not_of(" \t\r") + 1);
    line.erase(0, line.find_first_not_of(" \t"));
    command += line;
    if (line.ends_with('\\')) {
      command.back() = ' ';
      if (text.peek() != EOF) continue;
    }
    if (!command.starts_with('#')) reader.read(command, first);
    command.clear();
    first = number + 1;
  }
  if (reader.workload.cases.empty()) {
    fail(WAVEMM_INVALID_ARGUMENT,
         "{} has no cases: expected UTF-8 text with GEMM commands of mblas-bench, rocblas-bench or "
         "hipblaslt-bench, profile entries, or lines of WAVEMM_LOG",
         path);
  }
  return std::move(reader.workload);
}

}  // namespace wavemm::bench
