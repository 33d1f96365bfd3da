# Writes OUTPUT, a C++ file that holds each of FILES (paths relative to ROOT) as a string.
set(entries "")
set(digests "")
foreach(name IN LISTS FILES)
  file(READ ${ROOT}/${name} text)
  file(SHA256 ${ROOT}/${name} digest)
  string(REGEX REPLACE "^include/" "" name ${name})
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  string(APPEND digests "${name} ${digest}\n")
endforeach()
string(SHA256 digest "${digests}")
file(WRITE ${OUTPUT} "#include \"gpu/embedded.hpp\"
namespace wavemm::gpu {
static constexpr EmbeddedFile kFiles[] = {\n${entries}};
std::span<const EmbeddedFile> embedded_files() { return kFiles; }
std::string_view embedded_digest() { return \"${digest}\"; }
}
")
