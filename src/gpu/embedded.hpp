// The kernels and the headers that they include, which cmake/embed_kernels.cmake builds in.
#pragma once

#include <span>
#include <string_view>

namespace wavemm::gpu {

struct EmbeddedFile {
  const char* name;
  const char* text;
};

std::span<const EmbeddedFile> embedded_files();

/// The SHA-256 of them all.
std::string_view embedded_digest();

}  // namespace wavemm::gpu
