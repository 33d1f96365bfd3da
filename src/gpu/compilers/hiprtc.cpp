// AMD's run-time compiler, and comgr, the library that does its work.
#include <fmt/ranges.h>

#include <set>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "gpu/compilers/amd.hpp"
#include "gpu/compilers/rtc.hpp"
#include "gpu/drivers/hip.hpp"

namespace wavemm::gpu {
namespace {

/// Kernels need nothing from that header, and parsing it takes most of a small one's time.
constexpr const char* kNoBuiltinHeader = "--hiprtc-no-builtin-header";

SharedLibrary open_hiprtc() {
  if (const std::string named{environment("WAVEMM_HIPRTC")}; !named.empty()) {
    return {{&named, 1}, "WAVEMM_HIPRTC does not name a usable libhiprtc.so"};
  }
  return {hip::library_names("libhiprtc"),
          "hipRTC was not found: install ROCm 6 or 7, or set WAVEMM_HIPRTC to its libhiprtc.so"};
}

SharedLibrary open_comgr(const SharedLibrary& hiprtc) {
  std::vector<std::string> names;
  for (const auto& folder : {std::filesystem::path(hiprtc.path()).parent_path(), {}}) {
    for (const char* name : {"libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"}) {
      names.push_back(folder / name);
    }
  }
  return {names, "hipRTC lacks its libamd_comgr.so: install ROCm's comgr"};
}

std::set<std::string> processors_of(const SharedLibrary& comgr) {
  int (*count_of)(std::size_t*) = nullptr;
  int (*name_of)(std::size_t, const char**) = nullptr;
  comgr.bind(count_of, "amd_comgr_get_isa_count");
  comgr.bind(name_of, "amd_comgr_get_isa_name");
  std::size_t count = 0;
  count_of(&count);
  std::set<std::string> processors;
  for (std::size_t index = 0; index < count; ++index) {
    const char* isa = "";  // "amdgcn-amd-amdhsa--gfx942"
    name_of(index, &isa);
    const std::string name = isa;
    processors.insert(name.substr(name.rfind('-') + 1));
  }
  return processors;
}

class Hiprtc final : public Rtc {
 public:
  explicit Hiprtc(const SharedLibrary& library)
      : Rtc(library, "hipRTC", "hiprtc", "Code"), path_(library.path()) {
    const SharedLibrary comgr = open_comgr(library);
    processors_ = processors_of(comgr);
    // hiprtcVersion() gives the same number in every release.
    version_ = fmt::format("hiprtc {} comgr {} {}", fingerprint(library), fingerprint(comgr),
                           environment("HIPRTC_COMPILE_OPTIONS_APPEND"));
  }

  /// hipRTC crashes on a processor that is newer than itself.
  void check_knows(const Target& target) const {
    if (!processors_.contains(bare_processor(target))) {
      fail(WAVEMM_UNAVAILABLE, "{} does not know {}: install a later ROCm", path_,
           bare_processor(target));
    }
  }

  [[nodiscard]] std::string identity(const Target& target) const override {
    return fmt::format("{} {}", version_, fmt::join(amd_options(target), " "));
  }

  [[nodiscard]] Compiled compile(const std::string& source, const Target& target) const override {
    check_knows(target);
    std::vector<std::string> options = amd_options(target);
    options.emplace_back(kNoBuiltinHeader);
    try {
      return compile_with(options, source, target);
    } catch (const CompileError& error) {
      // ROCm has the option from 6.3 on.
      if (std::string_view(error.what()).find(kNoBuiltinHeader) == std::string_view::npos) throw;
      return compile_with(amd_options(target), source, target);
    }
  }

 private:
  std::string path_, version_;
  std::set<std::string> processors_;
};

}  // namespace

const Compiler& hiprtc_for(const Target& target) {
  static const Hiprtc& instance = *new Hiprtc(open_hiprtc());
  instance.check_knows(target);
  return instance;
}

}  // namespace wavemm::gpu
