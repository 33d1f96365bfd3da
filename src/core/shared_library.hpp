#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace wavemm {

/// A library opened at run time. It stays open until the process ends.
class SharedLibrary {
 public:
  /// Takes the first of `names` that the process has loaded already, or else the first that opens.
  /// If none does, throws WAVEMM_UNAVAILABLE with `advice` and the loader's reason.
  SharedLibrary(std::span<const std::string> names, const std::string& advice);

  /// Throws WAVEMM_UNAVAILABLE, with the same advice, if the library lacks the symbol.
  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(address_of(symbol));
  }

  [[nodiscard]] bool has(const char* symbol) const;
  [[nodiscard]] std::string path() const;

  /// Opens another library in this one's folder, if it is there.
  void preload_neighbour(const std::string& name) const;

 private:
  [[nodiscard]] void* address_of(const char* symbol) const;

  void* handle_ = nullptr;
  std::string advice_;
};

/// The path of a library that the process has loaded, or nothing. `stem` is its file's name without
/// ".so", a version, or the hash that a Python wheel adds.
std::string loaded_library(std::string_view stem);

/// The folder of the library or program that holds this code.
std::filesystem::path own_folder();

}  // namespace wavemm
