#include "gpu/devices.hpp"
#include "core/error.hpp"
namespace wavemm::gpu {
bool owns(const void*) { return false; }
void check_host_can_reach(const Problem&) {}
Device& device_for(const Problem&) { fail(WAVEMM_UNAVAILABLE, "no GPU"); }
std::vector<DeviceInfo> list_devices() { fail(WAVEMM_UNAVAILABLE, "no GPU"); }
}  // namespace wavemm::gpu
