#include "bench/drivers/driver.hpp"

#include "core/error.hpp"

namespace wavemm::bench {
namespace {

struct Entry {
  std::string_view name;
  wavemm_backend backend;
  std::unique_ptr<Driver> (*open)(const Venue&);
  std::string_view header;
};

const auto kDrivers = std::to_array<Entry>({
    {"wavemm", WAVEMM_BACKEND_AUTO, open_wavemm},
    {"cublas", WAVEMM_BACKEND_CUDA, open_cublas, "cublasLt.h"},
    {"cublaslt", WAVEMM_BACKEND_CUDA, open_cublaslt, "cublasLt.h"},
    {"rocblas", WAVEMM_BACKEND_HIP, open_rocblas, "rocblas/rocblas.h"},
    {"hipblaslt", WAVEMM_BACKEND_HIP, open_hipblaslt, "hipblaslt/hipblaslt.h"},
    {"clblast", WAVEMM_BACKEND_OPENCL, open_clblast, "clblast_c.h"},
    {"onednn", WAVEMM_BACKEND_CPU, open_onednn, "oneDNN 3.6 or later"},
    {"blas:PATH", WAVEMM_BACKEND_CPU, open_blas},
    {"cblas:PATH", WAVEMM_BACKEND_CPU, open_cblas},
});

const Entry& entry_of(const std::string& name) {
  const std::size_t colon = name.find(':');
  const bool has_path = colon != std::string::npos && colon + 1 < name.size();
  const std::string key = has_path ? lower_case(name.substr(0, colon)) + ":PATH" : lower_case(name);
  for (const Entry& entry : kDrivers) {
    if (entry.name == key) return entry;
  }
  fail(WAVEMM_INVALID_ARGUMENT, "driver is '{}', but must be one of {}", name,
       fmt::join(driver_names(), ", "));
}

}  // namespace

std::vector<std::string> driver_names() {
  std::vector<std::string> names(kDrivers.size());
  std::ranges::transform(kDrivers, names.begin(), &Entry::name);
  return names;
}

wavemm_backend backend_of_driver(const std::string& name) { return entry_of(name).backend; }

std::unique_ptr<Driver> open_driver(const std::string& name, const harness::Device& device,
                                    harness::Stream& stream) {
  const Entry& entry = entry_of(name);
  if (entry.open == nullptr) {
    fail(WAVEMM_UNAVAILABLE, "the {} driver was not built: install {} and configure again", name,
         entry.header);
  }
  if (entry.backend != WAVEMM_BACKEND_AUTO && entry.backend != device.info().backend) {
    fail(WAVEMM_UNAVAILABLE, "the {} driver needs a {} device, not {}; see --info", name,
         wavemm_backend_name(entry.backend), device.info().name);
  }
  return entry.open({device, stream, name.substr(name.find(':') + 1)});
}

}  // namespace wavemm::bench
