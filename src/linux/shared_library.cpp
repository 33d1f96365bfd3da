#include "core/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <mutex>

#include "core/error.hpp"

namespace wavemm {
namespace {

/// Whether the text begins like "-1f2e3d4c.so".
bool is_wheel_hash(std::string_view text) {
  return text.starts_with('-') && text.find_first_not_of("0123456789abcdef", 1) == text.find('.');
}

}  // namespace

SharedLibrary::SharedLibrary(std::span<const std::string> names, const std::string& advice)
    : advice_(advice) {
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle_ != nullptr) return;
  }
  // The reason why a file that exists does not load says more than that another is absent.
  std::string absent, broken;
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_LAZY);
    if (handle_ != nullptr) return;
    const std::string reason = dlerror();
    std::string& first = reason.starts_with(name + ": cannot open") ? absent : broken;
    if (first.empty()) first = reason;
  }
  fail(WAVEMM_UNAVAILABLE, "{} ({})", advice, broken.empty() ? absent : broken);
}

bool SharedLibrary::has(const char* symbol) const { return dlsym(handle_, symbol) != nullptr; }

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

std::string loaded_library(std::string_view stem) {
  // A fork during the walk would leave the child's loader locked for ever, so it has to wait.
  static constinit std::mutex walking;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    static constinit thread_local int holds = 0;  // A fork just here registers these twice.
    const auto lock = [] {
      if (holds++ == 0) walking.lock();
    };
    const auto unlock = [] {
      if (--holds == 0) walking.unlock();
    };
    pthread_atfork(lock, unlock, unlock);
  });

  struct Search {
    std::string_view stem;
    std::string found;
  } search{stem};
  const auto visit = [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
    auto& [wanted, found] = *static_cast<Search*>(data);
    const std::string_view path = library->dlpi_name;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (!name.starts_with(wanted)) return 0;
    const std::string_view rest = name.substr(wanted.size());
    if (!rest.starts_with(".so") && !is_wheel_hash(rest)) return 0;
    found = path;
    return 1;
  };
  const std::scoped_lock lock(walking);
  dl_iterate_phdr(visit, &search);
  return search.found;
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
