#pragma once

#include <pthread.h>

#include <mutex>

namespace wavemm::sim {

/// Guards all that launches share. A fork waits for it, so the child never finds it taken.
inline std::mutex process_lock;

inline const int kForkHandlers = pthread_atfork(
    [] { process_lock.lock(); }, [] { process_lock.unlock(); }, [] { process_lock.unlock(); });

}  // namespace wavemm::sim
