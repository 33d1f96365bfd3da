#include "bench/input/settings.hpp"

#include <algorithm>
#include <cctype>

namespace wavemm::bench {

const Key* find_key(std::string_view spelling) {
  for (const Key& key : kKeys) {
    if (equal_ignoring_case(spelling, key.name)) return &key;
    if (!key.alias.empty() && equal_ignoring_case(spelling, key.alias)) return &key;
  }
  return nullptr;
}

bool equal_ignoring_case(std::string_view first, std::string_view second) {
  return std::ranges::equal(first, second, [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  });
}

}  // namespace wavemm::bench
