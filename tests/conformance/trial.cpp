#include "tests/conformance/trial.hpp"

#include <algorithm>

#include "harness/simulated_device.hpp"

namespace wavemm::conformance {
namespace {

using harness::Extra;

/// An operand that groups divide is one matrix.
std::int64_t batches_unless(const Case& spec, std::initializer_list<wavemm_grouping> dividing) {
  return std::ranges::count(dividing, spec.steps.grouping) > 0 ? 1 : spec.shape.batches;
}

}  // namespace

harness::Verdict judge(const harness::Reference& reference, const harness::Product& product,
                       bool exact, const DeviceInfo& device) {
  const harness::TypeFacts& input = facts(product.a.type);
  const bool as_16_bits = input.bytes == 2 || input.fp8() || product.math == WAVEMM_MATH_SPLIT;
  const bool inexact = (device.departures & WAVEMM_INEXACT_SUMS) != 0 && as_16_bits;
  return exact && !inexact ? reference.check_exact(product.d) : reference.check(product.d);
}

wavemm_options options_for(const harness::Device& device, const harness::Stream& stream) {
  return {.size = sizeof(wavemm_options),
          .backend = device.info().backend,
          .stream = stream.handle(),
          .arch = harness::arch_option(device.info())};
}

Trial::Trial(const harness::Device& device, harness::Stream& stream, const Case& spec)
    : spec_(spec),
      device_(device.info()),
      a_(device, stream, spec.a, spec.input, spec.shape.m, spec.shape.k,
         batches_unless(spec, {WAVEMM_GROUPS_ALONG_M, WAVEMM_GROUPS_ALONG_K})),
      b_(device, stream, spec.b, spec.b_type(), spec.shape.k,
         spec.shape.n * (spec.steps.gated ? 2 : 1), batches_unless(spec, {WAVEMM_GROUPS_ALONG_K})),
      d_(device, stream, spec.d, spec.output, spec.shape.m, spec.shape.n,
         batches_unless(spec, {WAVEMM_GROUPS_ALONG_M})),
      fusion_(spec.steps, a_.on_host(), b_.on_host(), d_.on_host()),
      seed_(std::hash<std::string>{}(testing::PrintToString(spec)) + (spec.seed << 32)) {
  if (spec.beta != 0 || spec.beta_imag != 0 || !spec.c_is_d) {
    c_.emplace(device, stream, spec.c_is_d ? spec.d : spec.c, spec.output, spec.shape.m,
               spec.shape.n, d_.on_host().batches);
  }
  for (int i = 0; i < harness::Fusion::kExtras; ++i) {
    const harness::Matrix& x = fusion_.extras.at(i);
    const Layout layout = static_cast<Extra>(i) == Extra::ends ? Layout{} : spec.extras;
    if (x.rows != 0)
      extras_.at(i).emplace(device, stream, layout, x.type, x.rows, x.cols, x.batches);
  }
  problem = product(&Operand::on_device).api();
  if (spec.c_is_d) problem.c = problem.d;
  if (spec.narrow_sums) problem.sum_type = problem.a.type;
  options = options_for(device, stream);
}

harness::Product Trial::product(const harness::Matrix& (Operand::*where)() const) const {
  const Operand& c = c_ ? *c_ : d_;
  harness::Product made{(a_.*where)(), (b_.*where)(), (c.*where)(),
                        (d_.*where)(), spec_.alpha,   spec_.beta};
  if (spec_.narrow_sums) made.compute = spec_.input;
  made.math = spec_.math;
  made.alpha_imag = spec_.alpha_imag;
  made.beta_imag = spec_.beta_imag;
  made.fusion = fusion_;
  for (int i = 0; i < harness::Fusion::kExtras; ++i) {
    if (const std::optional<Operand>& x = extras_.at(i)) made.fusion.extras.at(i) = (*x.*where)();
  }
  return made;
}

void Trial::load(const Values& values) {
  const harness::Product host = product(&Operand::on_host);
  generate(host.a, values.distribution, ++seed_);
  generate(host.b, values.distribution, ++seed_);
  if (c_) generate(host.c, values.distribution, ++seed_);
  host.fusion.generate(
      8 * seed_, spec_.steps.grouping == WAVEMM_GROUPS_ALONG_K ? spec_.shape.k : spec_.shape.m);
  if (values.edit) values.edit(host);
  a_.upload();
  b_.upload();
  if (c_) c_->upload();
  for (std::optional<Operand>& x : extras_) {
    if (x) x->upload();
  }
  reference_.emplace(host, device_, spec_.reference_budget);
  exact_ = values.exact;
  accepted_.clear();
  reset();
}

void Trial::reset() {
  if (c_ && spec_.c_is_d) {
    d_.copy_from(*c_);
  } else {
    d_.fill_with_nan();
  }
  if (auto& before = extra(Extra::before)) before->fill_with_nan();
  if (auto& amax = extra(Extra::amax)) {
    harness::fill(amax->on_host(), 0);
    amax->upload();
  }
}

void Trial::run(int times) const {
  for (int call = 0; call < times; ++call) check(matmul(problem, options));
}

testing::AssertionResult Trial::other_outputs_are_right() {
  const std::array outputs{&extra(Extra::before), &extra(Extra::amax)};
  for (std::optional<Operand>* output : outputs) {
    if (*output) (*output)->download();
  }
  const harness::Verdict verdict =
      reference_->check_other_outputs(product(&Operand::on_host).fusion);
  if (!verdict.ok()) return failure(verdict.message);
  for (std::optional<Operand>* output : outputs) {
    if (*output && !(*output)->only_elements_were_written())
      return failure("a write around the second output or amax");
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult Trial::is_right() {
  if (const auto others = other_outputs_are_right(); !others) return others;
  d_.download();
  // Most plans and all repeats give bits that were judged before, and judging is the slow part.
  const std::size_t fingerprint = d_.fingerprint();
  if (accepted_.contains(fingerprint)) return testing::AssertionSuccess();

  const harness::Verdict verdict = judge(*reference_, product(&Operand::on_host), exact_, device_);
  if (!verdict.ok()) return failure(verdict.message);
  if (const auto gaps = d_.only_elements_were_written(); !gaps) {
    return failure(std::string("around D, ") + gaps.message());
  }
  accepted_.insert(fingerprint);
  return testing::AssertionSuccess();
}

testing::AssertionResult Trial::passes() {
  try {
    reset();
    run();
    return is_right();
  } catch (const Error& error) {
    return failure(error.what());
  }
}

testing::AssertionResult Trial::was_refused(wavemm_status status, wavemm_status expected,
                                            const std::string& cause) {
  const std::string message = status == WAVEMM_SUCCESS ? "" : wavemm_last_error();
  if (status != expected || message.find(cause) == std::string::npos) {
    return failure("status " + std::to_string(status) + " '" + message + "', not status " +
                   std::to_string(expected) + " about '" + cause + "'");
  }
  d_.download();
  reset();
  return d_.unchanged() ? testing::AssertionSuccess() : failure("a refused call wrote to D");
}

testing::AssertionResult Trial::passes_or_is_refused(const std::string& cause) {
  reset();
  const wavemm_status status = matmul(problem, options);
  if (status == WAVEMM_SUCCESS) return is_right();
  return was_refused(status, status == WAVEMM_UNSUPPORTED ? status : WAVEMM_INVALID_ARGUMENT,
                     cause);
}

testing::AssertionResult Trial::inputs_are_unchanged() const {
  for (const Operand* input : {&a_, &b_, c_ ? &*c_ : nullptr}) {
    if (input == nullptr) continue;
    if (const auto same = input->unchanged(); !same) {
      return failure(std::string("in an input, ") + same.message());
    }
  }
  return testing::AssertionSuccess();
}

std::vector<PlanInfo> Trial::plans() const {
  std::vector<PlanInfo> found;
  check(list_plans(problem, options, found));
  return found;
}

void Trial::use_plan(const std::string& text) {
  plan_ = text;
  options.plan = plan_.empty() ? nullptr : plan_.c_str();
}

void Trial::use_plan_with_scratch() {
  const std::vector<PlanInfo> all = plans();
  const auto found = std::ranges::find_if(all, [](const auto& p) { return p.workspace_bytes > 0; });
  use_plan(found == all.end() ? "" : found->text);
}

testing::AssertionResult Trial::failure(const std::string& what) const {
  // The first plan listed is the one in use. If the call is invalid, none is listed.
  std::vector<PlanInfo> listed;
  list_plans(problem, options, listed);
  return testing::AssertionFailure()
         << what << "\n  case: " << spec_ << (exact_ ? "; exact" : "; within tolerance")
         << "\n  plan: " << (listed.empty() ? plan_ : listed[0].text);
}

}  // namespace wavemm::conformance
