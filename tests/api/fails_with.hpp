#pragma once

#include <gmock/gmock.h>

#include <string>
#include <wavemm/wavemm.hpp>

namespace wavemm {

inline auto FailsWith(wavemm_status status, const std::string& text) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::status, status),
                     testing::Property(&Error::what, testing::HasSubstr(text))));
}

}  // namespace wavemm
