#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace wavemm {

/// The number, if the text is one that fits and nothing else.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

}  // namespace wavemm
