#include "bench/contestant.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace wavemm::bench {

Contestant::Contestant(Driver& its_driver, Request its_request)
    : driver(&its_driver),
      request(std::move(its_request)),
      result{.driver = driver->name(),
             .requested_plan = request.plan,
             .plan = request.plan.value_or("")} {}

bool Contestant::overwrites_c() const {
  return request.test->product.reads_c() && (request.test->in_place || driver->works_in_place());
}

void Contestant::retire(Status status, const std::string& message) {
  if (!running()) return;
  result.status = status;
  result.message = message;
}

std::vector<Solution> Contestant::solutions(int most) const {
  if (overwrites_c() && !request.test->c_is_like_d()) {
    fail(WAVEMM_UNSUPPORTED, "{} writes D over C, so they need one type and layout", result.driver);
  }
  if (const KeysAndValues fused = keys_of(request.test->fusion.steps);
      !fused.empty() && !driver->fuses()) {
    fail(WAVEMM_UNSUPPORTED, "the {} driver takes no {}", result.driver, fused[0].first);
  }
  Request wider = request;
  wider.most_solutions = most;
  return driver->prepare(wider);
}

std::vector<Contestant> Contestant::alternatives() const {
  std::vector<Contestant> others;
  for (const std::string& plan : driver->plans(request)) {
    others.emplace_back(*driver, Request{request.test, request.at, plan});
  }
  if (!driver->is_peer()) return others;
  for (const Solution& solution : solutions(Tuning::kAllSolutions)) {
    Contestant& other = others.emplace_back(*driver, request);
    other.result.requested_plan = other.result.plan = solution.plan;
    other.result.solution_index = solution.index;
    other.candidates = {solution};
  }
  return others;
}

void Contestant::prepare() {
  if (!candidates.empty()) return;
  const Case& test = *request.test;
  // In AMD's dialects an index is from a log, and means something only to one build of one library.
  const bool logged = test.dialect == Dialect::rocblas || test.dialect == Dialect::hipblaslt;
  const std::optional<int> index = test.tuning.solution_index;
  if (index && driver->is_peer() && (!logged || name_of(test.dialect) == result.driver)) {
    candidates = solutions(Tuning::kAllSolutions);
    std::erase_if(candidates, [&](const Solution& solution) { return solution.index != *index; });
    if (!candidates.empty()) return;
    const std::string absent =
        formatted("{} has no solution {} for this case", result.driver, *index);
    if (!logged) fail(WAVEMM_INVALID_ARGUMENT, "{}; see --list_solutions", absent);
    result.message = absent + ", so this is its own choice";
  }
  candidates = solutions(test.tuning.requested_solutions);
}

}  // namespace wavemm::bench
