// The text of a case, before it is understood. Flags and YAML keys are the same keys.
#pragma once

#include <fmt/ranges.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/formatted.hpp"

namespace wavemm::bench {

struct Key {
  enum class Role : std::uint8_t {
    read,
    repeats,  ///< Read, and may have several values.
    of_file,  ///< Read from files. On the bench's own command line it concerns the whole run.
    inert,    ///< Matters only with another option, or only to what another tool prints.
    noted,    ///< Unless off, gets a warning. It leaves the work as it is.
    extra,    ///< Unless off, adds work that no driver runs.
  };

  std::string_view spellings;  ///< With commas between them. The first is the name.
  std::string_view help;       ///< Starts with '?' if the flag may be bare.
  Role role = Role::read;
  std::string_view off = "0";  ///< A value that means off, as do 0, false and none.

  [[nodiscard]] std::string_view name() const { return spellings.substr(0, spellings.find(',')); }
  [[nodiscard]] bool may_be_bare() const { return help.starts_with('?'); }
};

std::span<const Key> all_keys();

/// The key that has this spelling in any letter case, or null.
const Key* find_key(std::string_view spelling);

/// Values by the name of their Key.
using Settings = std::map<std::string_view, std::vector<std::string>>;

std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

template <class Value>
struct Choice {
  std::string_view name;
  Value value;
};

/// Typed values of settings. Each function returns `fallback` if the key was not given, and throws
/// if its value is wrong.
class Reader {
 public:
  /// Far past any memory, and far from overflowing a count of bytes.
  static constexpr std::int64_t kMaxElements = std::int64_t{1} << 48;

  explicit Reader(const Settings& settings) : settings_(&settings) {}

  [[nodiscard]] bool has(std::string_view key) const { return settings_->contains(key); }
  [[nodiscard]] std::string text(std::string_view key, std::string_view fallback = "") const;
  [[nodiscard]] std::int64_t integer(std::string_view key, std::int64_t fallback,
                                     std::int64_t least, std::int64_t most = kMaxElements) const;
  [[nodiscard]] double number(std::string_view key, double fallback) const;
  [[nodiscard]] bool flag(std::string_view key, bool fallback = false) const;
  [[nodiscard]] bool is_off(const Key& key) const;

  template <class Value, class Choices>
  [[nodiscard]] Value choice(std::string_view key, Value fallback, const Choices& choices) const {
    if (!has(key)) return fallback;
    std::vector<std::string_view> names;
    for (const Choice<Value>& choice : choices) {
      if (lower_case(choice.name) == lower_case(text(key))) return choice.value;
      names.push_back(choice.name);
    }
    refuse(key, formatted("one of {}", fmt::join(names, ", ")));
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view expectation) const;

 private:
  const Settings* settings_;
};

}  // namespace wavemm::bench
