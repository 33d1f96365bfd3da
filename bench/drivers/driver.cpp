#include "bench/drivers/driver.hpp"

#include "core/error.hpp"

namespace wavemm::bench {

std::vector<std::string> driver_names() { return {"wavemm", "cublaslt"}; }

std::unique_ptr<Driver> open_driver(const std::string& name, const harness::Device& device,
                                    const harness::Stream& stream) {
  if (name == "wavemm") return open_wavemm(device, stream);
#ifdef WAVEMM_CUDA_LIBRARY_DIR
  if (name == "cublaslt") return open_cublaslt(device, stream);
#endif
  fail(WAVEMM_UNAVAILABLE, "the {} driver was not built: install its headers and configure again",
       name);
}

}  // namespace wavemm::bench
