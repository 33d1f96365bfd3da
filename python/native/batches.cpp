#include "batches.hpp"

#include <algorithm>
#include <string>

namespace wavemm::python {
namespace {

using Stacks = std::vector<Stack>;

void broadcast(Stack& stack, const std::vector<Dimension>& to) {
  const auto refuse = [&] {
    throw Error(WAVEMM_INVALID_ARGUMENT,
                std::string(stack.name) + " cannot be broadcast to the result's batch dimensions");
  };
  if (stack.outer.size() > to.size()) refuse();
  stack.outer.insert(stack.outer.begin(), to.size() - stack.outer.size(), {1, 0});
  for (std::size_t i = 0; i < to.size(); ++i) {
    if (stack.outer[i].size == 1) stack.outer[i] = {to[i].size, 0};
    if (stack.outer[i].size != to[i].size) refuse();
  }
}

void erase(Stacks& stacks, std::size_t dimension) {
  for (Stack& stack : stacks)
    stack.outer.erase(stack.outer.begin() + static_cast<std::ptrdiff_t>(dimension));
}

void join_dimensions(Stacks& stacks) {
  const std::vector<Dimension>& of_d = stacks[0].outer;
  for (std::size_t i = of_d.size(); i-- > 0;) {
    const bool continues =
        i + 1 < of_d.size() && std::ranges::all_of(stacks, [&](const Stack& stack) {
          return stack.outer[i].stride == stack.outer[i + 1].stride * stack.outer[i + 1].size;
        });
    if (continues) {
      for (Stack& stack : stacks) stack.outer[i + 1].size *= stack.outer[i].size;
    }
    if (continues || of_d[i].size == 1) erase(stacks, i);
  }
}

/// A batch of A by one B is a taller product, which reads B once.
void join_rows(wavemm_problem& problem, Stacks& stacks) {
  if (stacks[0].outer.empty()) return;
  const std::int64_t rows = problem.d.rows;
  const auto has_rows = [&](const Stack& stack) {
    const wavemm_matrix* x = stack.matrix;
    return x == &problem.a || x == &problem.c || x == &problem.d || x == &problem.epilogue.before;
  };
  const bool can = std::ranges::all_of(stacks, [&](const Stack& stack) {
    const std::int64_t stride = stack.outer.back().stride;
    if (!has_rows(stack)) return stride == 0;
    return stack.matrix->rows == rows && (rows == 1 || stride == rows * stack.matrix->row_stride);
  });
  if (!can) return;
  for (const Stack& stack : stacks) {
    if (!has_rows(stack)) continue;
    if (rows == 1) stack.matrix->row_stride = stack.outer.back().stride;
    stack.matrix->rows *= stack.outer.back().size;
  }
  erase(stacks, stacks[0].outer.size() - 1);
}

/// Counts through the dimensions as an odometer does.
void walk(const Stacks& stacks, const std::function<void()>& multiply) {
  const std::vector<Dimension>& sizes = stacks[0].outer;
  std::vector<std::int64_t> at(sizes.size());
  const auto move = [&](std::size_t dimension, std::int64_t steps) {
    at[dimension] += steps;
    for (const Stack& stack : stacks) {
      stack.matrix->data = static_cast<const char*>(stack.matrix->data) +
                           steps * stack.outer[dimension].stride * stack.bits / 8;
    }
  };
  while (true) {
    multiply();
    std::size_t i = 0;
    for (; i < at.size() && at[i] + 1 == sizes[i].size; ++i) move(i, -at[i]);
    if (i == at.size()) return;
    move(i, 1);
  }
}

}  // namespace

void for_each_batch(wavemm_problem& problem, Stacks& stacks, bool joins_rows,
                    const std::function<void()>& multiply) {
  const std::vector<Dimension>& of_d = stacks[0].outer;
  if (std::ranges::any_of(of_d, [](Dimension x) { return x.size == 0; })) return;
  if (problem.d.rows * problem.d.cols > 0 &&
      std::ranges::any_of(of_d, [](Dimension x) { return x.size > 1 && x.stride == 0; })) {
    throw Error(WAVEMM_INVALID_ARGUMENT, "elements of out share memory");
  }
  for (std::size_t i = 1; i < stacks.size(); ++i) broadcast(stacks[i], of_d);
  join_dimensions(stacks);
  if (joins_rows) join_rows(problem, stacks);
  if (!of_d.empty()) {
    const auto longest = static_cast<std::size_t>(
        std::ranges::max_element(of_d, {}, &Dimension::size) - of_d.begin());
    for (const Stack& stack : stacks) {
      stack.matrix->batches = stack.outer[longest].size;
      stack.matrix->batch_stride = stack.outer[longest].stride;
    }
    erase(stacks, longest);
  }
  walk(stacks, multiply);
}

}  // namespace wavemm::python
