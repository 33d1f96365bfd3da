#include "gpu/code_object.hpp"

#include <elf.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/types.hpp"

namespace wavemm::gpu {
namespace {

std::string_view slice(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    fail(WAVEMM_DEVICE_ERROR, "the compiler's code object is cut short");
  }
  return bytes.substr(offset, size);
}

template <class T>
T read(std::string_view bytes, std::size_t offset) {
  T value;
  slice(bytes, offset, sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
  return value;
}

/// Of size 0 if there is none.
Elf64_Shdr section_header(std::string_view code, const std::string& name) {
  const auto file = read<Elf64_Ehdr>(code, 0);
  const auto header = [&](std::size_t index) {
    return read<Elf64_Shdr>(code, file.e_shoff + index * file.e_shentsize);
  };
  const Elf64_Shdr table = header(file.e_shstrndx);
  const std::string_view names = slice(code, table.sh_offset, table.sh_size);
  for (std::size_t index = 0; index < file.e_shnum; ++index) {
    if (names.substr(header(index).sh_name).starts_with(name + '\0')) return header(index);
  }
  return {};
}

std::string_view section(std::string_view code, const std::string& name) {
  const Elf64_Shdr header = section_header(code, name);
  return slice(code, header.sh_offset, header.sh_size);
}

Usage amd_usage(std::string_view code) {
  constexpr Elf64_Word kMetadata = 32;
  const std::string_view notes = section(code, ".note");
  for (std::size_t offset = 0;;) {
    const auto note = read<Elf64_Nhdr>(notes, offset);
    const std::size_t body = offset + sizeof(note) + round_up(note.n_namesz, 4);
    offset = body + round_up(note.n_descsz, 4);
    if (note.n_type != kMetadata) continue;
    const auto metadata = nlohmann::json::from_msgpack(slice(notes, body, note.n_descsz));
    const nlohmann::json& kernel = metadata.at("amdhsa.kernels").at(0);
    return {.vector_registers = kernel.at(".vgpr_count"),
            .scalar_registers = kernel.at(".sgpr_count"),
            .spilled_registers = kernel.value(".vgpr_spill_count", 0),
            .scratch_bytes = kernel.at(".private_segment_fixed_size"),
            .static_shared_bytes = kernel.at(".group_segment_fixed_size")};
  }
}

/// NVIDIA does not publish this format; a test holds it to the assembler's own report.
Usage nvidia_usage(std::string_view code, const std::string& kernel) {
  struct Record {
    std::uint8_t format, attribute;
    std::uint16_t size;  ///< Of what follows, in the sized format: a symbol, then a value.
  };
  constexpr std::uint8_t kSized = 4, kStackBytes = 0x12, kRegisters = 0x2f;

  // From sm_90 on, the section begins with a part that the system keeps for itself.
  const int reserved = section_header(code, ".nv.shared.reserved.0").sh_type != SHT_NULL ? 1024 : 0;
  const auto shared = static_cast<int>(section_header(code, ".nv.shared." + kernel).sh_size);
  Usage usage{.static_shared_bytes = std::max(shared - reserved, 0)};
  const std::string_view records = section(code, ".nv.info");
  for (std::size_t offset = 0; offset < records.size();) {
    const auto record = read<Record>(records, offset);
    offset += sizeof(record);
    if (record.format != kSized) continue;
    if (record.attribute == kRegisters) usage.vector_registers = read<int>(records, offset + 4);
    if (record.attribute == kStackBytes) usage.scratch_bytes = read<int>(records, offset + 4);
    offset += record.size;
  }
  return usage;
}

}  // namespace

Usage usage_of(std::string_view code, const std::string& kernel) {
  return read<Elf64_Ehdr>(code, 0).e_machine == EM_AMDGPU ? amd_usage(code)
                                                          : nvidia_usage(code, kernel);
}

}  // namespace wavemm::gpu
