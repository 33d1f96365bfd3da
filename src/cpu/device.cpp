#include "cpu/device.hpp"
#include "core/error.hpp"
namespace wavemm::cpu {
Device& device() { fail(WAVEMM_UNAVAILABLE, "no CPU back end"); }
}  // namespace wavemm::cpu
