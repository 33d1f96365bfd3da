#include "core/fusion_checks.hpp"

#include <algorithm>
#include <vector>

#include "core/matrix_checks.hpp"

namespace wavemm {
namespace {

constexpr int kMaxGroups = 65536;
constexpr std::int64_t kScaledDepth = 128;
/// GPUs count lines, with room for a last tile, in 31 bits.
constexpr std::int64_t kMaxSize = Scales::kWhole - (1 << 16);

void check_switch(std::int32_t value, const char* name) {
  if (value != 0 && value != 1) reject("{} is {}, but must be 0 or 1", name, value);
}

template <class... Args>
void support_if(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) fail(WAVEMM_UNSUPPORTED, message, std::forward<Args>(args)...);
}

/// Builds a Fusion, a part at a time.
class FusionReader {
 public:
  FusionReader(const wavemm_problem& arguments, const Problem& plain)
      : given_(arguments),
        p_(plain),
        batches_(arguments.groups.along != WAVEMM_NO_GROUPS ? arguments.groups.count
                                                            : plain.batches) {
    if (p_.k > 0) {
      read_.push_back({given_.a, "a"});
      read_.push_back({given_.b, "b"});
    }
    if (p_.reads_c()) read_.push_back({given_.c, "c"});
    read_epilogue();
    read_scales();
    read_groups();
    check_switch(given_.batch_invariant, "batch_invariant");
    fusion.invariant = given_.batch_invariant != 0;
    if (!p_.empty()) check_overlaps();
  }

  Fusion fusion;

 private:
  struct Named {
    wavemm_matrix matrix;
    const char* name;
  };

  void need_floats(const char* name, bool takes_f64 = false) const {
    const Type d = p_.d.type;
    support_if(!is_complex(d) && d != Type::i32 && (d != Type::f64 || takes_f64),
               "{} is given, but d.type is {}", name, name_of(d));
  }

  static void need_type(const wavemm_matrix& matrix, const char* name,
                        std::initializer_list<Type> types) {
    check_fields(matrix, name);
    support_if(std::ranges::count(types, type_of_matrix(matrix)) > 0,
               "{}.type is {}, which does not suit the types of a and b", name,
               name_of(type_of_matrix(matrix)));
    support_if(!is_indirect(matrix), "{} cannot be an array of pointers", name);
  }

  Operand input(const wavemm_matrix& matrix, const char* name) {
    if (matrix.batches != 1 && matrix.batches != batches_) {
      reject("{}.batches is {}, but must be 1 or {}", name, matrix.batches, batches_);
    }
    read_.push_back({matrix, name});
    return operand_of(matrix);
  }

  void read_epilogue() {
    using enum Type;
    const wavemm_epilogue& e = given_.epilogue;
    const std::int64_t cols = given_.b.cols;
    if (e.bias.type != 0) {
      need_floats("epilogue.bias", true);
      p_.d.type == f64 ? need_type(e.bias, "epilogue.bias", {f64})
                       : need_type(e.bias, "epilogue.bias", {f32, f16, bf16});
      const bool is_row = e.bias.rows == 1 && e.bias.cols == cols,
                 is_column = e.bias.rows == p_.m && e.bias.cols == 1;
      if (!is_row && !is_column) {
        reject("epilogue.bias is {}x{}, but must be 1x{} or {}x1", e.bias.rows, e.bias.cols, cols,
               p_.m);
      }
      fusion.bias = input(e.bias, "epilogue.bias");
    }
    read_activation();
    if (e.gated != 0) {
      need_floats("epilogue.gated");
      support_if(!p_.reads_c(), "epilogue.gated is 1, so beta must be 0");
      fusion.up_offset = p_.n;
    }
    if (e.before.type != 0) {
      need_floats("epilogue.before");
      need_type(e.before, "epilogue.before", {f32, f16, bf16});
      if (e.before.rows != p_.m || e.before.cols != cols || e.before.batches != p_.batches) {
        reject("epilogue.before is {} of {}x{}, but must be {} of {}x{}", e.before.batches,
               e.before.rows, e.before.cols, p_.batches, p_.m, cols);
      }
      fusion.before = operand_of(e.before);
      written_.push_back({e.before, "epilogue.before"});
    }
    if (e.scale != nullptr) read_.push_back(number(e.scale, "epilogue.scale"));
    if (e.amax != nullptr) written_.push_back(number(e.amax, "epilogue.amax"));
    fusion.scale = e.scale;
    fusion.amax = e.amax;
  }

  Named number(const float* address, const char* name) const {
    need_floats(name);
    return {wavemm_row_major(address, WAVEMM_F32, 1, 1, 1), name};
  }

  void read_activation() {
    const wavemm_epilogue& e = given_.epilogue;
    if (e.activation < 0 || e.activation > WAVEMM_CLAMP) {
      reject("epilogue.activation is {}, which is not a wavemm_activation", e.activation);
    }
    if (e.activation == WAVEMM_NO_ACTIVATION) return;
    need_floats("epilogue.activation", e.activation == WAVEMM_RELU || e.activation == WAVEMM_CLAMP);
    fusion.activation = e.activation;
    if (e.activation != WAVEMM_CLAMP) return;
    if (!(e.clamp_min <= e.clamp_max)) {
      reject("epilogue.clamp_min is {}, but clamp_max is {}", e.clamp_min, e.clamp_max);
    }
    fusion.clamp_min = e.clamp_min;
    fusion.clamp_max = e.clamp_max;
  }

  static std::int64_t block_of(std::int64_t size, std::int64_t count, std::int64_t block,
                               const char* name, const char* axis) {
    if (block == 0 && count > 0 && size % count == 0) block = size / count;
    if (block <= 0 || ceil_div(size, block) != count) {
      reject("{0} has {2} {1}, which do not cover the operand's {3} in blocks of {4} (block_{1})",
             name, axis, count, size, block);
    }
    return count == 1 ? Scales::kWhole : block;
  }

  Scales scales_of(const wavemm_scales& scales, bool of_b) {
    if (scales.values.type == 0) return {};
    const char* name = of_b ? "b_scales.values" : "a_scales.values";
    need_floats(name);
    need_type(scales.values, name, {of_b && p_.has_integer_weights() ? p_.a.type : Type::f32});
    if (p_.k == 0 || p_.empty()) return {};
    const wavemm_matrix& of = of_b ? given_.b : given_.a;
    const std::int64_t down =
        block_of(of.rows, scales.values.rows, scales.block_rows, name, "rows");
    const std::int64_t across =
        block_of(of.cols, scales.values.cols, scales.block_cols, name, "cols");
    const Operand values = input(scales.values, name);
    return of_b ? Scales{values.transposed(), across, down} : Scales{values, down, across};
  }

  void read_scales() {
    const Scales& of_a = fusion.a_scales = scales_of(given_.a_scales, false);
    const Scales& of_b = fusion.b_scales = scales_of(given_.b_scales, true);
    if (p_.has_integer_weights()) return read_weights();
    if (given_.b_zeros.type != 0) reject("b_zeros is given, but b is not integer weights");
    if (!of_a.along_k() && !of_b.along_k()) return;
    support_if(bits_of(p_.a.type) <= 8, "scales change along k, but a.type is {}",
               name_of(p_.a.type));
    support_if(fusion.k_block() % kScaledDepth == 0 &&
                   (!of_a.along_k() || !of_b.along_k() || of_a.k_block == of_b.k_block),
               "the scales' blocks along k must be alike for a and b, and a multiple of {}",
               kScaledDepth);
  }

  void read_weights() {
    const wavemm_matrix &scales = given_.b_scales.values, &zeros = given_.b_zeros;
    support_if(scales.type != 0, "a.type ({}) and b.type ({}) differ, so b_scales must be given",
               name_of(p_.a.type), name_of(p_.b.type));
    support_if(!fusion.a_scales.along_k(), "with integer weights, a_scales cannot change along k");
    if (zeros.type == 0) return;
    need_type(zeros, "b_zeros", {p_.b.type});
    if (zeros.rows != scales.rows || zeros.cols != scales.cols) {
      reject("b_zeros is {}x{}, but b_scales.values is {}x{}", zeros.rows, zeros.cols, scales.rows,
             scales.cols);
    }
    if (fusion.b_scales.given()) fusion.zeros = input(zeros, "b_zeros").transposed();
  }

  void read_groups() {
    const wavemm_groups& groups = given_.groups;
    const bool along_k = groups.along == WAVEMM_GROUPS_ALONG_K;
    if (groups.along == WAVEMM_NO_GROUPS || (along_k && p_.k == 0)) return;
    support_if(!is_complex(p_.d.type), "groups are given, but d.type is {}", name_of(p_.d.type));
    support_if(!along_k || (fusion.k_block() == Scales::kWhole && !p_.has_integer_weights()),
               "groups along k take neither integer weights nor scales that change along k");
    fusion.grouping = groups.along;
    fusion.ends = groups.ends;
    read_.push_back(
        {wavemm_row_major(groups.ends, WAVEMM_I32, 1, groups.count, groups.count), "groups.ends"});
  }

  void check_overlaps() const {
    const Written d(given_.d);
    // checked() lets C be D, and compares A and B with it.
    for (const auto& [matrix, name] : read_) {
      if (std::string_view(name).size() > 1) d.check_apart(matrix, name);
    }
    for (const Named& output : written_) {
      d.check_apart(output.matrix, output.name);
      const Written written(output.matrix, output.name);
      for (const auto& [matrix, name] : read_) written.check_apart(matrix, name);
      if (&output != &written_.front()) written.check_apart(written_[0].matrix, written_[0].name);
    }
  }

  const wavemm_problem& given_;
  const Problem& p_;
  std::int64_t batches_;
  std::vector<Named> read_, written_;
};

}  // namespace

Sizes fused_sizes(const wavemm_problem& arguments) {
  const wavemm_matrix& d = arguments.d;
  const auto& [along, count, ends] = arguments.groups;
  check_switch(arguments.epilogue.gated, "epilogue.gated");
  support_if(std::max({d.rows, d.cols, arguments.a.cols, arguments.b.cols}) <= kMaxSize,
             "with an epilogue, scales or groups, sizes must be at most {}", kMaxSize);
  const std::int64_t b_cols = d.cols << arguments.epilogue.gated;
  if (along == WAVEMM_NO_GROUPS) return {b_cols, d.batches, d.batches};
  if (along != WAVEMM_GROUPS_ALONG_M && along != WAVEMM_GROUPS_ALONG_K) {
    reject("groups.along is {}, which is not a wavemm_grouping", along);
  }
  if (count < 1 || count > kMaxGroups) {
    reject("groups.count is {}, but must be from 1 to {}", count, kMaxGroups);
  }
  const bool along_m = along == WAVEMM_GROUPS_ALONG_M;
  if (const int needed = along_m ? 1 : count; d.batches != needed) {
    reject("d.batches is {}, but the groups need {}", d.batches, needed);
  }
  return {b_cols, 1, along_m ? count : 1};
}

void add_fusion(const wavemm_problem& arguments, Problem& problem) {
  problem.fusion = std::make_shared<Fusion>(FusionReader(arguments, problem).fusion);
  const Fusion& fusion = *problem.fusion;
  if (fusion.grouped()) problem.batches = arguments.groups.count;
  if (problem.k == 0 && problem.has_integer_weights()) problem.b.type = problem.a.type;
  // One value that cannot be split has the whole product redone: in other bits, and too late for
  // amax.
  const bool may_split = problem.a.type == Type::f32 || problem.a.type == Type::c32;
  const bool must_not =
      fusion.invariant || fusion.amax != nullptr || fusion.grouping == WAVEMM_GROUPS_ALONG_K;
  if (may_split && must_not && problem.math != Math::tf32) problem.math = Math::plain;
}

}  // namespace wavemm
