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

Json shape_of(const Case& test) {
  const harness::Product& product = test.product;
  return {{"m", product.d.rows},
          {"n", product.d.cols},
          {"k", product.a.cols},
          {"batch_count", product.d.batches},
          {"layout", test.layout()},
          {"a_type", facts(product.a.type).name},
          {"b_type", facts(product.b.type).name},
          {"c_type", facts(product.c.type).name},
          {"d_type", facts(product.d.type).name},
          {"compute_type", facts(product.compute).name},
          {"alpha", product.alpha},
          {"beta", product.beta}};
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
            {"plan", text(result.plan)},
            {"default_plan", !result.requested_plan},
            {"message", text(result.message)},
            {"ratio", number(result.ratio)},
            {"spread", timing ? Json(timing->spread) : Json()},
            {"first_call_ms", number(result.first_call_seconds, 1e3)},
            {"host_us", number(result.host_seconds, 1e6)},
            {"device", device.name}};
  if (test.fault.empty()) line.update(shape_of(test));
  return line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace wavemm::bench
