#include "harness/simulated_device.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace wavemm::harness {
namespace {

void check_can_simulate(const std::string& arch) {
  const std::array<float, 2> values{};
  const wavemm_matrix input = wavemm_row_major(values.data(), WAVEMM_F32, 1, 1, 1);
  const wavemm_matrix output = wavemm_row_major(&values[1], WAVEMM_F32, 1, 1, 1);
  const wavemm_problem problem = wavemm_product(input, input, output);
  const wavemm_options options{
      .size = sizeof(options), .backend = WAVEMM_BACKEND_SIM, .arch = arch.c_str()};
  check(wavemm_list_plans(&problem, &options, [](const wavemm_plan_info*, void*) {}, nullptr));
}

}  // namespace

std::unique_ptr<Device> open_simulated_device(const std::string& arch) {
  check_can_simulate(arch);
  std::string name = arch;
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });

  const std::vector<DeviceInfo> listed = devices(WAVEMM_BACKEND_SIM);
  const auto known = std::ranges::find(listed, name.substr(0, name.find(':')), &DeviceInfo::arch);
  DeviceInfo info;
  if (known != listed.end()) {
    info = *known;
  } else {
    info.backend = WAVEMM_BACKEND_SIM;
    info.index = static_cast<int>(listed.size());
    info.memory_bytes = listed.front().memory_bytes;
    info.units = 1;
  }
  info.name = "simulated " + name;
  info.arch = name;
  return open_device(info);
}

}  // namespace wavemm::harness
