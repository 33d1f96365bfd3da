#pragma once

#include <pthread.h>

#include <new>

namespace wavemm {

/// This thread's own T, or null if there is no memory for one. A key destroys it, since a
/// thread_local would be gone before the exit handlers and static destructors that may multiply.
template <class T>
T* per_thread() noexcept {
  static constinit thread_local T* instance = nullptr;
  if (instance != nullptr) return instance;

  // pthread_once, unlike a static's guard, survives a fork in the middle.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static pthread_key_t key;
  static bool have_key = false;
  pthread_once(&once, [] {
    have_key = pthread_key_create(&key, [](void* /*value*/) {
                 delete instance;
                 instance = nullptr;
               }) == 0;
  });
  if (have_key && pthread_setspecific(key, &key) == 0) instance = new (std::nothrow) T();
  return instance;
}

}  // namespace wavemm
