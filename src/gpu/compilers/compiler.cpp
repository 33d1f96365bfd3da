#include "gpu/compilers/compiler.hpp"

#include "core/environment.hpp"
#include "core/error.hpp"

namespace wavemm::gpu {

const Compiler& compiler_for(const Target& target) {
  if (target.is_nvidia()) return nvrtc();
  const bool hiprtc_is_named = !environment("WAVEMM_HIPRTC").empty();
  if (!hiprtc_is_named && !environment("WAVEMM_CLANG").empty()) return clang_for(target);
  std::string why_not_hiprtc;
  try {
    return hiprtc_for(target);
  } catch (const Error& error) {
    why_not_hiprtc = error.what();
  }
  try {
    return clang_for(target);
  } catch (const Error& error) {
    fail(error.status(), "no compiler for {}: {}; and {}", target.name(), why_not_hiprtc,
         error.what());
  }
}

}  // namespace wavemm::gpu
