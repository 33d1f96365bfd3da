// OpenCL's buffers have no addresses, so the harness gives each a range of the host's that nothing
// may touch.
#pragma once

#include <wavemm/wavemm.h>

#include <array>

namespace wavemm::harness {

/// The buffer is null for an address of any other memory.
wavemm_opencl_buffer opencl_place_of(const void* address);

/// A problem as wavemm takes it: each such address has become its buffer and offset.
class WithBuffers {
 public:
  explicit WithBuffers(const wavemm_problem& problem);
  WithBuffers(const WithBuffers&) = delete;
  WithBuffers& operator=(const WithBuffers&) = delete;

  [[nodiscard]] const wavemm_problem* get() const { return &problem_; }

 private:
  wavemm_problem problem_;
  std::array<wavemm_opencl_buffer, 5> places_{};
};

}  // namespace wavemm::harness
