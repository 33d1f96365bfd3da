// AMD's run-time compiler, and comgr, the library that does its work.
#include <fmt/ranges.h>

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

class Comgr {
 public:
  explicit Comgr(const SharedLibrary& library) {
    library.bind(create_, "amd_comgr_create_action_info");
    library.bind(set_isa_, "amd_comgr_action_info_set_isa_name");
    library.bind(destroy_, "amd_comgr_destroy_action_info");
  }

  /// Whether it knows the processor, and that with these features.
  [[nodiscard]] bool accepts(const Target& target) const {
    Action action = 0;
    if (create_(&action) != 0) throw std::bad_alloc();
    const int result = set_isa_(action, ("amdgcn-amd-amdhsa--" + target.processor).c_str());
    destroy_(action);
    return result == 0;
  }

 private:
  using Action = std::uint64_t;

  int (*create_)(Action*) = nullptr;
  int (*set_isa_)(Action, const char*) = nullptr;
  int (*destroy_)(Action) = nullptr;
};

class Hiprtc final : public Rtc {
 public:
  Hiprtc(const SharedLibrary& library, const SharedLibrary& comgr)
      : Rtc(library, "hipRTC", "hiprtc", "Code"), comgr_(comgr), path_(library.path()) {
    // hiprtcVersion() gives the same number in every release.
    version_ = formatted("hiprtc {} comgr {} {}", fingerprint(library), fingerprint(comgr),
                         environment("HIPRTC_COMPILE_OPTIONS_APPEND"));
  }

  /// hipRTC crashes on a target that comgr refuses.
  void check_knows(const Target& target) const {
    if (!comgr_.accepts(target)) {
      fail(WAVEMM_UNAVAILABLE, "{} does not know {}: install a later ROCm", path_,
           target.processor);
    }
  }

  [[nodiscard]] std::string identity(const Target& target) const override {
    return formatted("{} {}", version_, fmt::join(amd_options(target), " "));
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
  Comgr comgr_;
  std::string path_, version_;
};

}  // namespace

const Compiler& hiprtc_for(const Target& target) {
  static const Hiprtc& instance = *[] {
    const SharedLibrary library = open_hiprtc();
    return new Hiprtc(library, open_comgr(library));
  }();
  instance.check_knows(target);
  return instance;
}

}  // namespace wavemm::gpu
