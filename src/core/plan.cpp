#include "core/plan.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "core/error.hpp"
#include "core/number.hpp"

namespace wavemm {
namespace {

constexpr std::size_t kMaxPlanBytes = 1024;

/// In the order of Kernel's values.
constexpr std::array<std::string_view, 8> kKernelNames{"hopper", "tiled", "tiny",    "thin",
                                                       "decode", "mixed", "blocked", "direct"};

struct Field {
  std::string_view name;
  int Plan::* member;
};

constexpr std::array kFields{
    Field{"tile_m", &Plan::tile_m},       Field{"tile_n", &Plan::tile_n},
    Field{"tile_k", &Plan::tile_k},       Field{"stages", &Plan::stages},
    Field{"waves_m", &Plan::waves_m},     Field{"waves_n", &Plan::waves_n},
    Field{"share_m", &Plan::share_m},     Field{"share_n", &Plan::share_n},
    Field{"matrices", &Plan::matrices},   Field{"fma", &Plan::fma},
    Field{"gather", &Plan::gather},       Field{"parts", &Plan::parts},
    Field{"cluster_m", &Plan::cluster_m}, Field{"cluster_n", &Plan::cluster_n},
    Field{"band", &Plan::band},           Field{"split_k", &Plan::split_k},
    Field{"stream_k", &Plan::stream_k},   Field{"stagger", &Plan::stagger},
    Field{"threads", &Plan::threads},     Field{"gated", &Plan::gated},
};

Kernel parse_kernel(std::string_view name) {
  const auto* found = std::ranges::find(kKernelNames, name);
  if (found == kKernelNames.end()) fail(WAVEMM_INVALID_ARGUMENT, "plan: unknown kernel '{}'", name);
  return static_cast<Kernel>(found - kKernelNames.begin());
}

void set_field(Plan& plan, std::string_view name, std::string_view value) {
  const auto* field = std::ranges::find(kFields, name, &Field::name);
  if (field == kFields.end()) fail(WAVEMM_INVALID_ARGUMENT, "plan: unknown field '{}'", name);
  int& target = plan.*field->member;
  if (target != 0) fail(WAVEMM_INVALID_ARGUMENT, "plan: {} is given twice", name);
  target = parse_number<int>(value).value_or(0);
  if (target <= 0) {
    fail(WAVEMM_INVALID_ARGUMENT, "plan: {} is '{}', not a positive integer", name, value);
  }
}

}  // namespace

std::string to_string(const Plan& plan) {
  std::string text = formatted("kernel={}", kKernelNames[static_cast<int>(plan.kernel)]);
  for (const auto& [name, member] : kFields) {
    if (plan.*member != 0) text += formatted(" {}={}", name, plan.*member);
  }
  return text;
}

Plan parse_plan(std::string_view text) {
  if (text.size() > kMaxPlanBytes) {
    fail(WAVEMM_INVALID_ARGUMENT, "plan: longer than {} bytes", kMaxPlanBytes);
  }
  Plan plan;
  int kernels = 0;
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      fail(WAVEMM_INVALID_ARGUMENT, "plan: '{}' is not of the form name=value", word);
    }
    const std::string_view name = std::string_view(word).substr(0, equals);
    const std::string_view value = std::string_view(word).substr(equals + 1);
    if (name == "kernel") {
      plan.kernel = parse_kernel(value);
      ++kernels;
    } else {
      set_field(plan, name, value);
    }
  }
  if (kernels != 1) fail(WAVEMM_INVALID_ARGUMENT, "plan: must name one kernel");
  return plan;
}

}  // namespace wavemm
