#include "gpu/compilers/workshop.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <sstream>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/system.hpp"
#include "gpu/embedded.hpp"

namespace wavemm::gpu {
namespace {

namespace fs = std::filesystem;

// A file, since the end of a pipe would never come if another thread forked meanwhile.
constexpr const char* kOutputFile = "output.txt";

std::string reason(int error) { return std::generic_category().message(error); }

pid_t spawn(std::vector<std::string>& command, const fs::path& folder) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  os::start_in(actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, kOutputFile,
                                   O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  // A compiler that inherits an ignored SIGCHLD cannot wait for its own linker.
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGCHLD);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail(WAVEMM_UNAVAILABLE, "cannot run {}: {}", command[0], reason(error));
  return child;
}

}  // namespace

Workshop::Workshop() {
  const fs::path named = environment("TMPDIR");
  const fs::path parent = named.is_absolute() ? named : "/tmp";
  std::string pattern = parent / "wavemm-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    fail(WAVEMM_DEVICE_ERROR, "cannot make a folder in {} for the compiler: {}; set TMPDIR",
         parent.string(), reason(errno));
  }
  folder_ = pattern;
}

Workshop::~Workshop() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Workshop::write(const fs::path& name, std::string_view bytes) const {
  const fs::path path = folder_ / name;
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush)) {
    fail(WAVEMM_DEVICE_ERROR, "cannot write {}: {}", path.string(), reason(errno));
  }
}

std::string Workshop::read(const fs::path& name) const {
  const std::ifstream file(folder_ / name, std::ios::binary);
  if (!file) fail(WAVEMM_DEVICE_ERROR, "the compiler left no {}", name.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

void Workshop::write_embedded_files() const {
  for (const auto& [name, text] : embedded_files()) write(name, text);
}

Workshop::Outcome Workshop::run(std::vector<std::string> command) const {
  const pid_t child = spawn(command, folder_);
  // A program that reaps all children takes the status. Then a failure shows as a missing file.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) {
    fail(WAVEMM_DEVICE_ERROR, "{} was ended by signal {}", command[0], WTERMSIG(status));
  }
  return {WEXITSTATUS(status) == 0, read(kOutputFile)};
}

}  // namespace wavemm::gpu
