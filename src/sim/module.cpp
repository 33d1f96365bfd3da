#include "sim/module.hpp"

#include <cxxabi.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <span>
#include <utility>

#include "sim/failure.hpp"
#include "sim/process_lock.hpp"

// The ELF ABI's way to a module's thread-local storage, which it allocates on first use.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void* __tls_get_addr(const unsigned long* module_and_offset);

namespace wavemm::sim {
namespace {

template <class T>
std::vector<T> read_at(std::ifstream& file, Size offset, Size count) {
  std::vector<T> items(count);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(count * sizeof(T)));
  return items;
}

/// Less the parameters and scopes, which say little in a message.
std::string readable(const char* symbol, bool variable) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  std::string name = demangled && symbol[0] == '_' ? demangled.get() : symbol;
  const auto erase_through = [&](std::string_view scope) {
    if (const auto at = name.rfind(scope); at != std::string::npos)
      name.erase(0, at + scope.size());
  };
  if (variable) erase_through("::");
  if (name.ends_with(')')) {
    Size at = name.size();
    int depth = 0;
    do {
      --at;
      depth += (name[at] == ')') - (name[at] == '(');
    } while (depth > 0 && at > 0);
    name.erase(at);
  }
  const std::string_view anonymous = "(anonymous namespace)::";
  for (Size at = 0; (at = name.find(anonymous)) != std::string::npos;)
    name.erase(at, anonymous.size());
  return name.starts_with("void ") ? name.substr(5) : name;
}

/// The symbols that `wanted` takes. None, if the file is gone or stripped.
template <class Predicate>
std::vector<Module::Symbol> read_symbols(const std::string& path, const Predicate& wanted) {
  std::ifstream file(path, std::ios::binary);
  const auto header = read_at<ElfW(Ehdr)>(file, 0, 1).front();
  const auto sections = read_at<ElfW(Shdr)>(file, header.e_shoff, header.e_shnum);
  const auto table = std::ranges::find(sections, ElfW(Word){SHT_SYMTAB}, &ElfW(Shdr)::sh_type);
  if (table == sections.end()) return {};
  const auto& strings = sections.at(table->sh_link);
  const auto names = read_at<char>(file, strings.sh_offset, strings.sh_size);
  std::vector<Module::Symbol> found;
  for (const auto& symbol :
       read_at<ElfW(Sym)>(file, table->sh_offset, table->sh_size / sizeof(ElfW(Sym)))) {
    if (symbol.st_shndx == SHN_UNDEF || !wanted(symbol)) continue;
    const bool variable = ELF64_ST_TYPE(symbol.st_info) == STT_TLS;
    const char* name = &names.at(symbol.st_name);
    found.push_back({readable(name, variable), symbol.st_value, symbol.st_size,
                     std::string_view(name).starts_with("_ZGV")});
  }
  return found;
}

std::span<const ElfW(Phdr)> segments_of(const dl_phdr_info& info) {
  return {info.dlpi_phdr, info.dlpi_phnum};
}

Module describe(const dl_phdr_info& info) {
  Module module;
  module.path = info.dlpi_name[0] != 0 ? info.dlpi_name : "/proc/self/exe";
  module.base = info.dlpi_addr;
  module.thread_storage_id = info.dlpi_tls_modid;
  for (const auto& segment : segments_of(info)) {
    if (segment.p_type == PT_TLS) module.thread_storage_bytes = segment.p_memsz;
    if (segment.p_type == PT_GNU_RELRO || (segment.p_type == PT_LOAD && segment.p_flags == PF_R) ||
        (segment.p_type == PT_LOAD && segment.p_flags == (PF_R | PF_X))) {
      module.constants.push_back({reinterpret_cast<const void*>(module.base + segment.p_vaddr),
                                  segment.p_memsz, false, "the program's constants"});
    }
  }
  if (module.thread_storage_bytes != 0) {
    module.shared_arrays = read_symbols(module.path, [](const ElfW(Sym) & symbol) {
      return ELF64_ST_TYPE(symbol.st_info) == STT_TLS && symbol.st_size != 0;
    });
    std::erase_if(module.shared_arrays,
                  [](const auto& array) { return array.name.starts_with("wavemm_sim_guard"); });
  }
  return module;
}

struct Search {
  std::uintptr_t code;
  dl_phdr_info found;
};

int visit(dl_phdr_info* info, Size /*size*/, void* data) {
  auto& search = *static_cast<Search*>(data);
  search.found = *info;
  return std::ranges::any_of(segments_of(*info), [&](const auto& segment) {
    return segment.p_type == PT_LOAD &&
           search.code - info->dlpi_addr - segment.p_vaddr < segment.p_memsz;
  });
}

// Never destroyed, since a static destructor may launch.
auto& modules = *new std::map<std::uintptr_t, std::shared_ptr<const Module>>;
unsigned long long modules_unloaded = 0;

}  // namespace

std::shared_ptr<const Module> Module::holding(std::uintptr_t code) {
  const std::scoped_lock lock(process_lock);
  Search search{code, {}};
  if (dl_iterate_phdr(visit, &search) == 0) fail(FaultKind::host, "the kernel is not a function");
  // Another module may have taken the address of one that was unloaded.
  if (std::exchange(modules_unloaded, search.found.dlpi_subs) != search.found.dlpi_subs) {
    modules.clear();
  }
  auto& module = modules[search.found.dlpi_addr];
  if (!module) module = std::make_shared<const Module>(describe(search.found));
  return module;
}

std::uintptr_t Module::thread_storage() const {
  const unsigned long index[] = {thread_storage_id, 0};
  return thread_storage_id != 0 ? reinterpret_cast<std::uintptr_t>(__tls_get_addr(index)) : 0;
}

std::string Module::function_name(std::uintptr_t code) const {
  const auto found = read_symbols(path, [&](const ElfW(Sym) & symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value == code - base;
  });
  return found.empty() ? fmt::format("at {:#x}", code - base) : found.front().name;
}

}  // namespace wavemm::sim
