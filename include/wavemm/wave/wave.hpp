/** @file
 * The fragment API: matrix units in your own kernels, on AMD and NVIDIA GPUs and in the simulator.
 * docs/fragments.md is its manual.
 */
#pragma once

#include "wavemm/wave/memory.hpp"
#include "wavemm/wave/mma.hpp"
#include "wavemm/wave/transforms.hpp"
