#include "bench/compilation.hpp"

#include <elf.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "bench/drivers/wavemm.hpp"
#include "bench/output/file.hpp"
#include "core/error.hpp"

namespace wavemm::bench {
namespace {

wavemm_problem without_memory(const Case& test) {
  // A null `scale` or `amax` would mean that there is none.
  return problem_of({&test, {.extras = reinterpret_cast<void*>(harness::kBufferAlignment)}});
}

const char* extension_of(const std::string& code) {
  Elf64_Ehdr header{};
  code.copy(reinterpret_cast<char*>(&header), sizeof(header));
  return header.e_machine == EM_AMDGPU ? ".hsaco" : ".cubin";
}

void make_writable_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error = {errno, std::generic_category()};
  if (error) {
    fail(WAVEMM_INVALID_ARGUMENT, "cannot write in '{}': {}", folder.string(), error.message());
  }
}

}  // namespace

Compilation::Compilation(std::string arch, bool all_plans,
                         std::optional<std::filesystem::path> folder)
    : arch_(std::move(arch)), all_plans_(all_plans), folder_(std::move(folder)) {
  // An empty product has no kernels, so this only checks the name.
  const wavemm_matrix empty = wavemm_col_major(nullptr, WAVEMM_F32, 0, 0, 0);
  wavemm::compile(empty, empty, empty, {.arch = arch_.c_str()});
  if (folder_) make_writable_folder(*folder_);
}

std::vector<Result> Compilation::run(const Case& test) {
  // One at a time: plans share kernels, and each then finds in the cache what an earlier one made.
  std::vector<Result> results{compile(test, std::nullopt)};
  for (const std::string& plan : test.plans) results.push_back(compile(test, plan));
  if (results[0].status != Status::ok) return results;

  const std::vector<PlanInfo> listed = list_plans(without_memory(test), options_for(std::nullopt));
  results[0].plan = listed.at(0).text;
  if (all_plans_) {
    for (const PlanInfo& plan : listed) results.push_back(compile(test, plan.text));
  }
  return results;
}

wavemm_options Compilation::options_for(const std::optional<std::string>& plan) const {
  return {.size = sizeof(wavemm_options),
          .plan = plan ? plan->c_str() : nullptr,
          .arch = arch_.c_str()};
}

Result Compilation::compile(const Case& test, const std::optional<std::string>& plan) {
  Result result{.driver = "wavemm", .requested_plan = plan, .plan = plan.value_or("")};
  try {
    test.check_runnable();
    const wavemm_problem problem = without_memory(test);
    const wavemm_options options = options_for(plan);
    check(wavemm_compile(&problem, &options, detail::append<KernelInfo>, &result.kernels));
  } catch (const Error& error) {
    if (error.status() == WAVEMM_UNAVAILABLE) throw;
    result.status = status_of(error);
    result.message = error.what();
  }
  for (const KernelInfo& kernel : result.kernels) {
    if (names_.insert(kernel.name).second) emit(kernel);
  }
  return result;
}

void Compilation::emit(const KernelInfo& kernel) const {
  if (folder_) OutputFile(*folder_ / (kernel.name + extension_of(kernel.code))).write(kernel.code);
}

}  // namespace wavemm::bench
