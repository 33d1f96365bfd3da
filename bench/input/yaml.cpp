#include "bench/input/yaml.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "core/error.hpp"

namespace wavemm::bench {
namespace {

constexpr std::size_t kMaxFileMib = 4;

/// Turns parsed YAML into cases.
class ListReader {
 public:
  ListReader(std::string path, std::int64_t first_line, const Settings& defaults,
             Workload& workload)
      : path_(std::move(path)), first_line_(first_line), defaults_(defaults), workload_(workload) {}

  /// Throws YAML::Exception, before it adds any case, if the text is no YAML.
  void read(const std::string& text) {
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (!document.IsSequence() && !document.IsNull()) {
        fail(WAVEMM_INVALID_ARGUMENT, "{}: expected a flat list of cases, each starting with '- '",
             origin_of(document.Mark()));
      }
      for (const YAML::Node& item : document) read_item(item);
    }
  }

  [[nodiscard]] std::string origin_of(const YAML::Mark& mark) const {
    return formatted("{}:{}", path_, first_line_ + mark.line);
  }

 private:
  struct Item {
    Settings settings;
    std::vector<std::pair<std::string, std::string>> unknown;  ///< Origin and key.
    std::optional<std::pair<std::string, Error>> fault;        ///< The first, and its origin.
  };

  void read_item(const YAML::Node& node) {
    const std::string origin = origin_of(node.Mark());
    Item item;
    add_map(node, item, 0);
    const Reader own(item.settings);
    if (own.has("rocblas_function") && workload_.skips(item.settings, origin)) return;
    for (const auto& [where, key] : item.unknown) {
      workload_.warn(where, formatted("ignoring the unknown key '{}'; see --help", key));
    }
    // Keys that only one tool has tell the dialect.
    if (own.has("rocblas_function")) item.settings.insert({"dialect", {"rocblas"}});
    for (const char* key : {"hipblaslt_function", "algo_method", "api_method", "bias_source"}) {
      if (own.has(key)) item.settings.insert({"dialect", {"hipblaslt"}});
    }
    item.settings.insert(defaults_.begin(), defaults_.end());
    workload_.add(item.fault ? faulty_case(item.settings, item.fault->first, item.fault->second)
                             : make_case(item.settings, origin, Syntax::yaml));
  }

  /// At a depth over 0 the map was merged in with "<<", and yields to the keys that are there.
  // NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
  void add_map(const YAML::Node& map, Item& item, int depth) {
    const auto note = [&](const YAML::Node& node, const Error& error) {
      if (!item.fault) item.fault.emplace(origin_of(node.Mark()), error);
    };
    spend(map, depth);
    if (!map.IsMap()) {
      return note(map, {WAVEMM_INVALID_ARGUMENT, "a case must be a map, such as {M: 64, N: 8}"});
    }
    std::vector<YAML::Node> merged;
    for (const auto& entry : map) {
      const std::string& spelling = entry.first.Scalar();
      const std::vector<YAML::Node> values = values_of(entry.second);
      spend(entry.first, depth);
      for (const YAML::Node& value : values) spend(value, depth);
      const Key* key = find_key(spelling);
      if (spelling == "<<") {
        for (const YAML::Node& value : values) merged.push_back(value);
      } else if (key == nullptr) {
        item.unknown.emplace_back(origin_of(entry.first.Mark()), spelling);
      } else if (depth == 0 || !item.settings.contains(key->name())) {
        try {
          add_setting(*key, values, item.settings);
        } catch (const Error& error) {
          note(entry.first, error);  // Read on, since the name may follow.
        }
      }
    }
    for (const YAML::Node& other : merged) add_map(other, item, depth + 1);
  }

  static std::vector<YAML::Node> values_of(const YAML::Node& node) {
    if (!node.IsSequence()) return {node};
    std::vector<YAML::Node> values;
    for (const YAML::Node& value : node) values.push_back(value);
    return values;
  }

  static void add_setting(const Key& key, const std::vector<YAML::Node>& values,
                          Settings& settings) {
    if (settings.contains(key.name())) {
      fail(WAVEMM_INVALID_ARGUMENT, "{} is given twice", key.name());
    }
    std::vector<std::string> texts;
    for (const YAML::Node& value : values) {
      if (value.IsScalar()) texts.push_back(value.Scalar());
    }
    if (texts.size() != values.size() || (texts.size() != 1 && key.role != Key::Role::repeats)) {
      fail(WAVEMM_INVALID_ARGUMENT, "{} needs one value", key.name());
    }
    settings[key.name()] = std::move(texts);
  }

  /// Aliases let a small file stand for a huge one.
  void spend(const YAML::Node& node, int depth) {
    constexpr std::size_t kNodeBytes = 16, kMaxExpandedMib = 32;
    constexpr int kMaxDepth = 32;
    expanded_bytes_ += kNodeBytes + node.Scalar().size();
    if (expanded_bytes_ <= kMaxExpandedMib << 20 && depth <= kMaxDepth) return;
    fail(WAVEMM_INVALID_ARGUMENT, "{}: aliases expand past the limit of {} MiB or {} levels",
         origin_of(node.Mark()), kMaxExpandedMib, kMaxDepth);
  }

  std::string path_;
  std::int64_t first_line_;
  const Settings& defaults_;
  Workload& workload_;
  std::size_t expanded_bytes_ = 0;
};

void refuse_suite(const std::string& path, std::span<const std::string_view> lines) {
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!lines[i].starts_with("include:") && !lines[i].starts_with("Tests:")) continue;
    fail(WAVEMM_INVALID_ARGUMENT,
         "{}:{}: this is a rocBLAS or hipBLASLt test suite, with 'include:' and 'Tests:', but the "
         "bench expected a flat list of cases, each starting with '- '",
         path, i + 1);
  }
}

bool starts_item(std::string_view line) { return line.starts_with("- "); }

}  // namespace

void add_yaml_items(const std::string& text, const std::string& path, std::int64_t line,
                    const Settings& defaults, Workload& workload) {
  ListReader reader(path, line, defaults, workload);
  try {
    reader.read(text);
  } catch (const YAML::Exception& error) {
    // An unclosed bracket is found only at the end, which may be past the item.
    YAML::Mark mark = error.mark;
    if (error.msg == YAML::ErrorMsg::END_OF_MAP_FLOW) mark.line = 0;
    workload.add(faulty_case({}, reader.origin_of(mark),
                             {WAVEMM_INVALID_ARGUMENT, "not YAML: " + error.msg}));
  }
}

Workload read_yaml(const std::string& path, const Settings& defaults) {
  const std::string text = read_file(path, kMaxFileMib);
  const std::vector<std::string_view> lines = split(text, '\n');
  refuse_suite(path, lines);
  Workload workload;
  ListReader whole(path, 1, defaults, workload);
  try {
    whole.read(text);
  } catch (const YAML::Exception& error) {
    auto item = std::ranges::find_if(lines, starts_item);
    if (item == lines.end()) {
      fail(WAVEMM_INVALID_ARGUMENT, "{}: not YAML: {}", whole.origin_of(error.mark), error.msg);
    }
    // Each item is read by itself, so that only the broken ones are lost.
    workload = {};
    workload.warn(whole.origin_of(error.mark),
                  "not YAML, so each item is read by itself: " + error.msg);
    while (item != lines.end()) {
      const auto next = std::find_if(item + 1, lines.end(), starts_item);
      add_yaml_items(fmt::to_string(fmt::join(item, next, "\n")), path, item - lines.begin() + 1,
                     defaults, workload);
      item = next;
    }
  }
  if (workload.cases.empty()) fail(WAVEMM_INVALID_ARGUMENT, "{} has no cases", path);
  return workload;
}

}  // namespace wavemm::bench
