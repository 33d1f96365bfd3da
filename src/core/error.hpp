#pragma once

#include <utility>
#include <wavemm/wavemm.hpp>

#include "core/formatted.hpp"

namespace wavemm {

/// Throws an Error, which the C interface turns into a status and a message.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(wavemm_status status,
                                                 fmt::format_string<Args...> message,
                                                 Args&&... args) {
  throw Error(status, formatted(message, std::forward<Args>(args)...));
}

}  // namespace wavemm
