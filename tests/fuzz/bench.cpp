// Takes any bytes as a YAML list and as a log. What --dry-run would print must read back.
#include <algorithm>

#include "bench/input/replay.hpp"
#include "bench/input/yaml.hpp"
#include "core/error.hpp"
#include "tests/fuzz/input.hpp"

namespace wavemm::bench {
namespace {

void read_back(const Case& test) {
  if (!test.fault.empty() || !test.extras.empty()) return;
  const std::string line = yaml_line(test);
  // A name may have any bytes, and YAML only text.
  if (std::ranges::any_of(line, [](unsigned char c) { return c > 127; })) return;
  const std::string again = yaml_line(read_yaml(file_with(line), {}).cases.at(0));
  if (again == line) return;
  fmt::print(stderr, "{}came back as\n{}", line, again);
  std::abort();
}

void read(Workload (*reader)(const std::string&, const Settings&), std::string_view text) {
  Workload workload;
  try {
    workload = reader(file_with(text), {});
  } catch (const Error&) {
    return;
  }
  if (!workload.cases.empty()) read_back(workload.cases.back());
}

}  // namespace
}  // namespace wavemm::bench

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace wavemm::bench;
  read(read_yaml, {data, size});
  read(read_log, {data, size});
  return 0;
}
