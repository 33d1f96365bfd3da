#pragma once

#include <memory>
#include <vector>

#include "gpu/device.hpp"
#include "staging/remote.hpp"

namespace wavemm::gpu {

/// The GPU that holds D, or null if the product belongs on the CPU. `backend` is auto, cpu, cuda or
/// hip. Throws if an operand is in memory that the chosen side cannot reach. Starts no driver for a
/// product on the CPU, so that a program that multiplies only there can still fork.
GpuDevice* card_for(const Problem& problem, wavemm_backend backend);

/// `backend` is cuda or hip. Throws WAVEMM_UNAVAILABLE, with what to install, if it has no GPU that
/// can be used.
std::vector<DeviceInfo> list_cards(wavemm_backend backend);

/// A way to stage products on one of list_cards().
std::unique_ptr<staging::Remote> make_remote(const DeviceInfo& card);

}  // namespace wavemm::gpu
