#include "core/formatted.hpp"

namespace wavemm {

std::string vformatted(fmt::string_view format, fmt::format_args args) {
  return fmt::vformat(format, args);
}

}  // namespace wavemm
