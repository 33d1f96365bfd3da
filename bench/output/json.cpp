#include "bench/output/json.hpp"

#include <limits>
#include <nlohmann/json.hpp>

namespace wavemm::bench {
namespace {

using Json = nlohmann::ordered_json;

/// JSON has no infinity, and null means "not measured".
Json number(std::optional<double> value, double scale = 1) {
  return value ? Json(std::min(*value * scale, std::numeric_limits<double>::max())) : Json();
}

Json text(const std::string& value) { return value.empty() ? Json() : Json(value); }

Json fused_keys(const Case& test) {
  Json keys;
  for (const auto& [key, value] : keys_of(test.fusion.steps)) keys[key] = value;
  return keys;
}

Json shape_of(const Case& test) {
  const harness::Product& product = test.product;
  return {{"m", product.d.rows},
          {"n", product.d.cols},
          {"k", product.a.cols},
          {"batch_count", test.count()},
          {"layout", test.layout()},
          {"a_type", facts(product.a.type).name},
          {"b_type", facts(product.b.type).name},
          {"c_type", facts(product.c.type).name},
          {"d_type", facts(product.d.type).name},
          {"compute_type", facts(product.compute).name},
          {"alpha", product.alpha},
          {"beta", product.beta},
          {"alpha_imag", product.alpha_imag},
          {"beta_imag", product.beta_imag},
          {"math", kMaths.at(product.math).name},
          {"fused", fused_keys(test)},
          {"pointer_arrays", test.pointer_arrays},
          {"initialization", test.initialization.name},
          {"operations", test.operations()},
          {"bytes", test.bytes()},
          {"call_count", test.calls ? Json(*test.calls) : Json()}};
}

std::string with_shape(Json line, const Case& test) {
  if (test.fault.empty()) line.update(shape_of(test));
  return line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string json_line(const Case& test, const Result& result, const DeviceInfo& device) {
  const std::optional<Timing>& timing = result.timing;
  Json line{{"name", test.name},
            {"driver", result.driver},
            {"status", name_of(result.status)},
            {"us", timing ? Json(timing->seconds * 1e6) : Json()},
            {"gflops", timing ? Json(test.operations() / timing->seconds * 1e-9) : Json()},
            {"error", number(result.error)},
            {"relative_error", number(result.relative_error)},
            {"plan", text(result.plan)},
            {"solution_index", result.solution_index != 0 ? Json(result.solution_index) : Json()},
            {"default_plan", !result.requested_plan},
            {"saved", result.saved},
            {"message", text(result.message)},
            {"ratio", number(result.ratio)},
            {"spread", timing ? Json(timing->spread) : Json()},
            {"first_call_ms", number(result.first_call_seconds, 1e3)},
            {"host_us", number(result.host_seconds, 1e6)},
            {"device", device.name}};
  return with_shape(std::move(line), test);
}

std::string case_json_line(const Case& test, const Result& verdict) {
  return with_shape({{"name", test.name},
                     {"status", name_of(verdict.status)},
                     {"message", text(verdict.message)}},
                    test);
}

std::string kernel_json_lines(const Case& test, const Result& result, const std::string& arch) {
  const auto line_for = [&](const KernelInfo* kernel) {
    const auto field = [&](auto member) {
      return kernel != nullptr ? Json(kernel->*member) : Json();
    };
    return with_shape({{"name", test.name},
                       {"arch", arch},
                       {"status", name_of(result.status)},
                       {"kernel", field(&KernelInfo::name)},
                       {"vector_registers", field(&KernelInfo::vector_registers)},
                       {"scalar_registers", field(&KernelInfo::scalar_registers)},
                       {"spilled_registers", field(&KernelInfo::spilled_registers)},
                       {"scratch_bytes", field(&KernelInfo::scratch_bytes)},
                       {"shared_bytes", field(&KernelInfo::shared_bytes)},
                       {"plan", text(result.plan)},
                       {"default_plan", !result.requested_plan},
                       {"message", text(result.message)}},
                      test);
  };
  std::string lines = result.kernels.empty() ? line_for(nullptr) : "";
  for (const KernelInfo& kernel : result.kernels) lines += line_for(&kernel);
  return lines;
}

}  // namespace wavemm::bench
