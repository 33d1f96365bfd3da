#include "bench/output/kernel_table.hpp"

#include "bench/input/workload.hpp"
#include "bench/output/table.hpp"
#include "core/formatted.hpp"

namespace wavemm::bench {
namespace {

template <class... Cells>
std::string row(const Cells&... cells) {
  return formatted("{:>8} {:>7} {:>7} {:>7} {:>7}  {}\n", cells...);
}

}  // namespace

std::string kernel_header(const std::string& arch) {
  return formatted("Kernels for {}\n\n{:>20} {:>15}\n", arch, "registers", "bytes") +
         row("vector", "scalar", "spilled", "scratch", "shared", "kernel");
}

std::string kernel_rows(const Case& test, std::span<const Result> results) {
  std::string text;
  for (const Result& result : results) {
    text += printable(test.name + "  " + remark(result)) + '\n';
    for (const KernelInfo& kernel : result.kernels) {
      text += row(kernel.vector_registers, kernel.scalar_registers, kernel.spilled_registers,
                  kernel.scratch_bytes, kernel.shared_bytes, kernel.name);
    }
  }
  return text;
}

}  // namespace wavemm::bench
