#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>

namespace wavemm::sim {

/// Address space, which takes memory only where it is used.
class Mapping {
 public:
  explicit Mapping(std::size_t bytes)
      : begin_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
        bytes_(bytes) {
    if (begin_ == MAP_FAILED) throw std::bad_alloc();
    madvise(begin_, bytes, MADV_NOHUGEPAGE);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(begin_, bytes_); }

  [[nodiscard]] std::byte* begin() const { return static_cast<std::byte*>(begin_); }

 private:
  void* begin_;
  std::size_t bytes_;
};

}  // namespace wavemm::sim
