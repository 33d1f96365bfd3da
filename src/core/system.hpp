// What the library asks of the operating system beyond POSIX. src/linux has the answers, and those
// for environment.hpp and shared_library.hpp.
#pragma once

#include <spawn.h>

#include <cstddef>
#include <cstdint>
#include <string>

namespace wavemm::os {

/// Those that the process may run on, and has the quota for.
std::int64_t cpus();
/// Of the data cache at level 1 or 2. Not positive if the system does not say.
std::int64_t cache_bytes(int level);
std::string processor_name();
std::size_t memory_bytes();

enum class ArmFeature : std::uint8_t { dot_products, bf16 };
bool has(ArmFeature feature);
/// Linux then wants larger signal stacks.
bool ask_for_amx();

/// Names the calling thread, and frees it of its creator's affinity, which may be a single CPU.
void become_worker(const char* name);

void prefer_huge_pages(void* memory, std::size_t bytes);
/// False if reading it would crash.
bool can_read(const void* pointer);

/// Makes a program start in that folder.
void start_in(posix_spawn_file_actions_t& actions, const char* folder);

}  // namespace wavemm::os
