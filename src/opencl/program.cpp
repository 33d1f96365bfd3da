#include "opencl/program.hpp"

#include <algorithm>
#include <cmath>

#include "core/formatted.hpp"
#include "core/log.hpp"
#include "gpu/disk_cache.hpp"
#include "gpu/embedded.hpp"

namespace wavemm::opencl {
namespace {

Owned from_binary(Handle context, Handle device, const std::string& binary) {
  const char* bytes = binary.data();
  const Size size = binary.size();
  Status status = 0;
  Handle handle = cl().create_from_binary(context, 1, &device, &size, &bytes, nullptr, &status);
  if (status != 0) return nullptr;
  const Owned program(handle, cl().release_program);
  return cl().build(handle, 1, &device, "", nullptr, nullptr) == 0 ? program : nullptr;
}

Owned from_source(Handle context, Handle device, const std::string& options) {
  const char* source =
      std::ranges::find(gpu::embedded_files(), std::string_view("kernels/opencl.cl"),
                        &gpu::EmbeddedFile::name)
          ->text;
  Owned program = created("create a program", cl().release_program, cl().create_from_source,
                          context, 1U, &source, nullptr);
  const Status status = cl().build(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
  if (status == 0) return program;
  Size bytes = 0;
  cl().about_build(program.get(), device, kBuildLog, 0, nullptr, &bytes);
  std::vector<char> log(bytes + 1);
  cl().about_build(program.get(), device, kBuildLog, bytes, log.data(), nullptr);
  fail(WAVEMM_DEVICE_ERROR, "OpenCL failed to compile with {}: error {}: {}", options, status,
       log.data());
}

/// The program has a binary for each of its context's devices, and all but one are empty.
std::string binary_of(Handle program) {
  const auto devices = fact_of<Count>(cl().about_program, program, kProgramDevices);
  std::vector<Size> sizes(devices);
  check(cl().about_program(program, kProgramBinarySizes, devices * sizeof(Size), sizes.data(),
                           nullptr),
        "measure a program");
  const auto built = std::ranges::max_element(sizes);
  std::string binary(*built, '\0');
  std::vector<char*> places(devices);
  places[built - sizes.begin()] = binary.data();
  check(cl().about_program(program, kProgramBinaries, devices * sizeof(char*), places.data(),
                           nullptr),
        "copy a program");
  return binary;
}

}  // namespace

std::string options_for(const Facts& facts, const Problem& p, const Plan& plan) {
  const auto reach = [&](int lines, std::int64_t line_stride, std::int64_t k_stride) {
    return lines * std::abs(static_cast<double>(line_stride)) +
           plan.tile_k * std::abs(static_cast<double>(k_stride));
  };
  const double furthest = std::max(reach(plan.tile_m, p.a.row_stride, p.a.col_stride),
                                   reach(plan.tile_n, p.b.col_stride, p.b.row_stride));
  const Type sum = wide_sum_of(p.a.type);
  return formatted(
      "-cl-std=CL1.2 -w -DSum={} -DINPUT={} -DOffset={} -DTILE_M={} -DTILE_N={} -DTILE_K={} "
      "-DSHARE_M={} -DSHARE_N={} -DWIDTH={} -DSTAGES={} -DON_CPU={:d} -DFUSED={:d}",
      sum == Type::f64 ? "double" : "float", static_cast<int>(p.a.type),
      furthest < 0x1p31 ? "int" : "long", plan.tile_m, plan.tile_n, plan.tile_k, plan.share_m,
      plan.share_n, width_of(facts, sum, plan), plan.stages, facts.is_cpu, p.fusion != nullptr);
}

Owned build_program(Handle context, Handle device, const std::string& options) {
  const auto about = [&](Count what) { return text_of(cl().about_device, device, what); };
  const std::string key =
      formatted("opencl\n{}\n{}\n{}\n{}\n{}", gpu::embedded_digest(), about(kDeviceName),
                about(kDeviceVersion), about(kDriverVersion), options);
  const gpu::DiskCache cache(gpu::DiskCache::default_folder());
  if (const std::optional<std::string> binary = cache.load(key)) {
    if (Owned program = from_binary(context, device, *binary)) return program;
  }
  Owned program = from_source(context, device, options);
  cache.store(key, binary_of(program.get()));
  if (logging()) log_line(formatted("compiled for OpenCL with {}", options));
  return program;
}

}  // namespace wavemm::opencl
