#include "bench/input/yaml.hpp"

#include <yaml-cpp/yaml.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/error.hpp"

namespace wavemm::bench {
namespace {

constexpr std::streamsize kMaxFileBytes = 4 << 20;

std::string origin_of(const std::string& path, const YAML::Mark& mark) {
  return fmt::format("{}:{}", path, mark.line + 1);
}

std::vector<YAML::Node> load_documents(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kMaxFileBytes + 1, '\0');
  text.resize(file.read(text.data(), kMaxFileBytes + 1).gcount());
  if (!file.is_open() || file.bad()) {
    fail(WAVEMM_INVALID_ARGUMENT, "cannot read {}: {}", path, std::strerror(errno));
  }
  if (std::ssize(text) > kMaxFileBytes) {
    fail(WAVEMM_INVALID_ARGUMENT, "{} is over the limit of {} MiB", path, kMaxFileBytes >> 20);
  }
  try {
    return YAML::LoadAll(text);
  } catch (const YAML::Exception& error) {
    fail(WAVEMM_INVALID_ARGUMENT, "{}: not YAML: {}", origin_of(path, error.mark), error.msg);
  }
}

void add_setting(const std::string& spelling, const YAML::Node& value, Settings& settings) {
  const Key* key = find_key(spelling);
  if (key == nullptr) fail(WAVEMM_INVALID_ARGUMENT, "unknown key '{}'; see --help", spelling);
  if (settings.contains(key->name)) fail(WAVEMM_INVALID_ARGUMENT, "{} is given twice", key->name);
  const auto text_of = [&](const YAML::Node& node) {
    if (!node.IsScalar()) fail(WAVEMM_INVALID_ARGUMENT, "{} needs one value", key->name);
    return node.Scalar();
  };
  std::vector<std::string> texts;
  if (key->repeats && value.IsSequence()) {
    for (const YAML::Node& item : value) texts.push_back(text_of(item));
  } else {
    texts.push_back(text_of(value));
  }
  settings[key->name] = std::move(texts);
}

Case read_item(const YAML::Node& item, const std::string& path, Settings defaults) {
  std::string origin = origin_of(path, item.Mark());
  if (!item.IsMap()) return faulty_case({}, origin, "a case must be a map, such as {M: 64, N: 8}");
  Settings settings;
  std::string cause;
  for (const auto& entry : item) {
    try {
      add_setting(entry.first.Scalar(), entry.second, settings);
    } catch (const Error& error) {
      // Read on, since the name may follow.
      if (!cause.empty()) continue;
      cause = error.what();
      origin = origin_of(path, entry.first.Mark());
    }
  }
  settings.merge(defaults);
  return cause.empty() ? make_case(settings, origin) : faulty_case(settings, origin, cause);
}

}  // namespace

std::vector<Case> read_yaml(const std::string& path, const Settings& defaults) {
  std::vector<Case> cases;
  for (const YAML::Node& document : load_documents(path)) {
    if (!document.IsSequence() && !document.IsNull()) {
      fail(WAVEMM_INVALID_ARGUMENT, "{}: expected a flat list of cases, each starting with '- '",
           origin_of(path, document.Mark()));
    }
    for (const YAML::Node& item : document) cases.push_back(read_item(item, path, defaults));
  }
  if (cases.empty()) fail(WAVEMM_INVALID_ARGUMENT, "{} has no cases", path);
  return cases;
}

}  // namespace wavemm::bench
