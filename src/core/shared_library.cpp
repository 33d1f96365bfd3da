#include "core/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "core/error.hpp"

namespace wavemm {

SharedLibrary::SharedLibrary(std::span<const std::string> names, const std::string& advice)
    : advice_(advice) {
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle_ != nullptr) return;
  }
  std::string first_reason;
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_LAZY);
    if (handle_ != nullptr) return;
    if (first_reason.empty()) first_reason = dlerror();
  }
  fail(WAVEMM_UNAVAILABLE, "{} ({})", advice, first_reason);
}

std::string SharedLibrary::path() const {
  const link_map* map = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return map->l_name;
}

void SharedLibrary::preload_neighbour(const std::string& name) const {
  dlopen(std::filesystem::path(path()).replace_filename(name).c_str(), RTLD_LAZY);
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) fail(WAVEMM_UNAVAILABLE, "{} ({} lacks {})", advice_, path(), symbol);
  return address;
}

std::filesystem::path own_folder() {
  Dl_info self{};
  link_map* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &self, reinterpret_cast<void**>(&map),
          RTLD_DL_LINKMAP);
  // The main program's entry has no name.
  std::error_code ignored;
  return std::filesystem::canonical(*map->l_name != '\0' ? map->l_name : "/proc/self/exe", ignored)
      .parent_path();
}

}  // namespace wavemm
