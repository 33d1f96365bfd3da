// From arrays with any number of batch dimensions to calls with one.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>
#include <wavemm/wavemm.hpp>

namespace wavemm::python {

struct Dimension {
  std::int64_t size, stride;
};

/// A matrix of a problem, and the dimensions that precede its last two.
struct Stack {
  const char* name;
  wavemm_matrix* matrix;
  std::vector<Dimension> outer;
  int bits;
};

/// Broadcasts the stacks to the first, which is D, and joins what dimensions it can. Then points
/// their matrices at each part in turn, and calls `multiply`. Rows of D join the batch if they may.
void for_each_batch(wavemm_problem& problem, std::vector<Stack>& stacks, bool joins_rows,
                    const std::function<void()>& multiply);

}  // namespace wavemm::python
