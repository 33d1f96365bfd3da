#include "gpu/sim/simulator.hpp"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "core/create_once.hpp"
#include "core/error.hpp"
#include "core/shared_library.hpp"
#include "gpu/compilers/host.hpp"

namespace wavemm::gpu {
namespace {

std::unique_ptr<Simulator> open_simulator() {
  // Kernels bind to a copy that is loaded already, so launches must go through that one.
  std::array path{loaded_library("libwavemm_sim")};
  if (path[0].empty()) path[0] = own_folder() / "libwavemm_sim.so";
  const SharedLibrary library(path, "the sim back end needs libwavemm_sim.so beside libwavemm.so");
  auto simulator = std::make_unique<Simulator>(Simulator{std::filesystem::absolute(path[0])});
  library.bind(simulator->launch, "wavemm_sim_launch");
  return simulator;
}

}  // namespace

const Simulator& Simulator::get() {
  static constinit std::atomic<Simulator*> opened = nullptr;
  // A fork cannot wait for the opening, which registers fork handlers, so the child gives up.
  static constinit std::atomic<pid_t> opener = 0;
  return create_once(opened, [] {
    if (pid_t first = 0; !opener.compare_exchange_strong(first, getpid()) && first != getpid()) {
      fail(WAVEMM_UNAVAILABLE,
           "this process was forked before its parent had opened the simulator");
    }
    return open_simulator();
  });
}

const sim::Kernel& Simulator::load(std::string_view code, const std::string& name) {
  // What runs is a private copy of the bytes that were checked, never a file of the cache.
  const Workshop workshop;
  workshop.write(name + ".so", code);
  const std::array path{(workshop.folder() / (name + ".so")).string()};
  const auto lock = lock_simulator();
  const sim::Kernel* kernel = nullptr;
  SharedLibrary(path, "cannot load a simulated kernel; set TMPDIR to a folder where code may run")
      .bind(kernel, HostCompiler::kSymbol);
  return *kernel;
}

std::unique_lock<std::mutex> lock_simulator() {
  static constinit std::mutex mutex;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    static constinit thread_local int holds = 0;  // A fork just here registers these twice.
    const auto lock = [] {
      if (holds++ == 0) mutex.lock();
    };
    const auto unlock = [] {
      if (--holds == 0) mutex.unlock();
    };
    pthread_atfork(lock, unlock, unlock);
  });
  return std::unique_lock(mutex);
}

}  // namespace wavemm::gpu
