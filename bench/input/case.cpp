#include "bench/input/case.hpp"

#include <algorithm>
#include <limits>

#include "core/error.hpp"

namespace wavemm::bench {
namespace {

using harness::Matrix;
using harness::Type;
using Batch = Function::Batch;

constexpr std::int64_t kMaxIters = 1'000'000'000;
constexpr std::int64_t kMaxRotatingMib = 1 << 24;
constexpr std::int64_t kMaxInt = std::numeric_limits<int>::max();
constexpr std::int64_t kRocblasLd = 128, kRocblasStride = 16384;

constexpr auto kTransposes = std::to_array<Choice<char>>({{"N", 'N'}, {"T", 'T'}, {"C", 'C'}});
constexpr auto kAlgoMethods = std::to_array<Choice<int>>(
    {{"heuristic", 0}, {"all", 1}, {"index", 2}, {"0", 0}, {"1", 1}, {"2", 2}});

/// Fills in a Case, a part at a time.
class CaseReader {
 public:
  CaseReader(const Settings& settings, Syntax syntax) : read_(settings), syntax_(syntax) {
    read_other_keys();
    read_function();
    read_types();
    test.fusion.steps = read_steps(read_, test.product.d.type, test.extras);
    read_shape();
    read_scalars();
    read_layouts();
    const harness::Product& it = test.product;
    test.fusion = {test.fusion.steps, it.b.transposed(), it.a.transposed(), it.d.transposed()};
    const bool from_flags = syntax == Syntax::flags && !is(Dialect::mblas);
    const char* usual = is(Dialect::own) ? "norm_dist" : from_flags ? "hpl" : "rand_int";
    test.initialization = read_initialization(read_, test.dialect, usual, test.product.a.type);
    read_timing();
    read_tuning();
    if (read_.has("plan")) test.plans = settings.at("plan");
  }

  Case test;

 private:
  [[nodiscard]] bool is(Dialect dialect) const { return test.dialect == dialect; }
  void add_extra(std::string_view key) { test.extras.emplace_back(key, read_.text(key)); }

  void read_other_keys() {
    // Its sizes are lists, so there is no one shape to read.
    if (!read_.is_off(*find_key("grouped_gemm"))) {
      fail(WAVEMM_UNSUPPORTED, "no driver here runs grouped_gemm");
    }
    for (const Key& key : all_keys()) {
      const bool concerns_us = key.role == Key::Role::extra || key.role == Key::Role::noted;
      if (!concerns_us || read_.is_off(key)) continue;
      if (key.role == Key::Role::extra) {
        add_extra(key.name());
      } else {
        test.warnings.push_back(formatted("{} has no effect here", key.name()));
      }
    }
    if (read_.text("device").find(',') != std::string::npos) add_extra("device");
    test.driver = read_.text("driver");
    for (const char* key : {"verify", "norm_check", "unit_check", "allclose_check"}) {
      test.verify |= read_.flag(key);
    }
  }

  void read_function() {
    const std::string_view key = function_key(read_);
    test.dialect =
        read_.choice("dialect", read_.has(key) ? Dialect::mblas : Dialect::own, kDialects);
    const std::optional<Function> function = function_named(read_.text(key, "matmul"));
    if (!function) {
      read_.refuse(key, "matmul, gemm[_batched|_strided_batched][_ex], or such an API's name");
    }
    test.function = *function;
    test.pointer_arrays = read_.flag("batch_mode", function->batch == Batch::pointers);
  }

  void read_types() {
    auto& [a, b, c, d, alpha, beta, compute, math, alpha_imag, beta_imag, fusion] = test.product;
    const Type precision = test.function.precision.value_or(
        read_type(read_, "precision", is(Dialect::hipblaslt) ? Type::f16 : Type::f32));
    a.type = read_type(read_, "a_type", precision);
    b.type = read_type(read_, "b_type", precision);
    const Type result = precision == Type::i4 ? Type::i32 : precision;
    d.type = read_type(read_, "d_type", read_type(read_, "c_type", result));
    c.type = read_type(read_, "c_type", d.type);

    const Type wide = default_compute_type(b.type);
    const bool sums_follow_precision = is(Dialect::mblas) || is(Dialect::rocblas);
    const bool narrow = sums_follow_precision && precision == Type::f16 && a.type == Type::f16;
    const Compute asked = read_compute_type(read_, narrow ? Type::f16 : wide);
    if (!asked.supported) add_extra("compute_type");
    // cuBLAS names complex sums, and integer sums that end as floats, by a real float type.
    const bool same = asked.sums == part_type(wide) ||
                      (wide == Type::i32 && asked.sums == Type::f32 && d.type != Type::i32);
    compute = same ? wide : asked.sums;
    math = read_.choice("math", read_.flag("math_mode") ? WAVEMM_MATH_TF32 : asked.math, kMaths);
    if (math == WAVEMM_MATH_TF32 && a.type == Type::f32 && same) compute = Type::tf32;

    const auto stem = [](Type type) { return split(flag_name(type), '_').front(); };
    const std::string composite = lower_case(read_.text("composite_compute_type", "f32"));
    if (composite != "f32" && composite != formatted("{}_{}_f32", stem(a.type), stem(b.type))) {
      add_extra("composite_compute_type");
    }
  }

  void read_shape() {
    harness::Product& it = test.product;
    it.a.rows = it.c.rows = it.d.rows = read_.integer("m", 128, 1);
    it.b.cols = it.c.cols = it.d.cols = read_.integer("n", 128, 1);
    it.a.cols = it.b.rows = read_.integer("k", 128, 1);
    std::int64_t batches = read_.integer("batch_count", 1, 1);
    if (is(Dialect::rocblas) && test.function.batch == Batch::none && batches > 1) {
      test.warnings.emplace_back("batch_count is 1 for gemm and gemm_ex, as in rocblas-bench");
      batches = 1;
    }
    it.a.batches = it.b.batches = it.c.batches = it.d.batches = batches;
    const harness::Steps& steps = test.fusion.steps;
    if (steps.gated) it.a.rows *= 2;
    if (steps.grouping != WAVEMM_NO_GROUPS) it.b.batches = 1;
    if (steps.grouping == WAVEMM_GROUPS_ALONG_K) it.a.batches = 1;
    if (steps.grouping == WAVEMM_GROUPS_ALONG_M) it.c.batches = it.d.batches = 1;
    if (steps.grouping != WAVEMM_NO_GROUPS && test.pointer_arrays) add_extra("batch_mode");
    const auto transposes = [&](const char* key, Matrix& matrix) {
      const char operation = read_.choice(key, 'N', kTransposes);
      matrix.conjugate = operation == 'C' && facts(matrix.type).complex();
      return operation != 'N';
    };
    test.transpose_a = transposes("transA", it.a);
    test.transpose_b = transposes("transB", it.b);
  }

  void read_scalars() {
    harness::Product& it = test.product;
    const auto real = [&](const char* key, double fallback) {
      const double value = read_.number(key, fallback);
      if (facts(it.d.type).integer() && rounded(Type::i32, value) != value) {
        read_.refuse(key, "a whole number that the compute type holds");
      }
      return value;
    };
    it.alpha = real("alpha", 1);
    it.beta = real("beta", 0);
    if (!facts(it.d.type).complex()) return;
    it.alpha_imag = read_.number("alphai", 0);
    it.beta_imag = read_.number("betai", 0);
  }

  void read_layouts() {
    harness::Product& it = test.product;
    const bool all_typed = std::ranges::all_of(std::array{"a_type", "b_type", "c_type", "d_type"},
                                               [&](const char* key) { return read_.has(key); });
    const bool usually_shared = is(Dialect::rocblas) || (is(Dialect::mblas) && !all_typed);
    const bool shared = read_.flag("c_equal_d", usually_shared && !read_.flag("outofplace"));
    lay_out('a', it.a, test.transpose_a);
    lay_out('b', it.b, test.transpose_b);
    lay_out('c', it.c);
    lay_out('d', it.d, false, shared ? &it.c : nullptr);
    test.in_place = shared && it.reads_c() && test.c_is_like_d();
  }

  /// Gives `matrix` the strides of a column-major operand. Where none is given, it takes `like`'s.
  void lay_out(char operand, Matrix& matrix, bool transposed = false,
               const Matrix* like = nullptr) const {
    const auto times = [&](std::int64_t x, std::int64_t y) {
      if (x > Reader::kMaxElements / y) {
        fail(WAVEMM_INVALID_ARGUMENT, "operand {} spans more than 2^48 elements", operand);
      }
      return x * y;
    };
    const auto at_least = [&](const std::string& key, std::int64_t value, std::int64_t packed,
                              bool raises) {
      if (value != 0 && value < packed && !raises) {
        read_.refuse(key, formatted("at least {}", packed));
      }
      return std::max(value, packed);
    };
    const bool rocblas_flags = is(Dialect::rocblas) && syntax_ == Syntax::flags;
    const std::string ld = formatted("ld{}", operand), step = formatted("stride_{}", operand);
    Matrix stored = transposed ? matrix.transposed() : matrix;
    stored.row_stride = 1;
    const std::int64_t usual_ld = like != nullptr ? like->col_stride
                                  : rocblas_flags ? kRocblasLd
                                                  : 0;
    stored.col_stride = at_least(ld, read_.integer(ld, usual_ld, 0), stored.rows,
                                 is(Dialect::rocblas) || is(Dialect::hipblaslt));

    std::int64_t area = times(stored.col_stride, stored.cols);
    // An address cannot name half a byte.
    if (test.pointer_arrays && stored.type == Type::i4) area += area % 2;
    const std::int64_t usual = like != nullptr ? like->batch_stride
                               : rocblas_flags ? kRocblasStride
                                               : area;
    const std::int64_t given = read_.integer(step, usual, 0);
    const bool as_given = read_.flag("any_stride") || (is(Dialect::rocblas) && operand < 'c');
    if (stored.batches == 1 || test.pointer_arrays) {
      stored.batch_stride = area;
    } else {
      const bool raises = !is(Dialect::own) || !read_.has(step);
      stored.batch_stride = as_given ? given : at_least(step, given, area, raises);
    }
    times(std::max(stored.batch_stride, times(stored.rows, stored.cols)), stored.batches);
    matrix = transposed ? stored.transposed() : stored;
  }

  void read_timing() {
    const int shift = is(Dialect::rocblas) ? 0 : 20;
    test.rotating_bytes = std::max(
        read_.integer("rotating", 0, 0, kMaxRotatingMib) << 20,
        read_.integer("flush_memory_size", 0, 0, kMaxRotatingMib << (20 - shift)) << shift);
    test.least_copies = read_.integer("flush_batch_count", 1, 0, kMaxIters);
    test.iters = read_.integer("iters", 0, 0, kMaxIters);
    test.cold_iters = read_.integer("cold_iters", 0, 0, kMaxIters);
    if (read_.has("call_count")) test.calls = read_.integer("call_count", 1, 0);
  }

  void read_tuning() {
    Tuning& it = test.tuning;
    const std::int64_t requested =
        read_.integer("requested_solution", 1, -1, Tuning::kAllSolutions);
    if (requested == 0) read_.refuse("requested_solution", "at least 1, or -1 for all");
    const int method = read_.choice("algo_method", 2, kAlgoMethods);
    it.requested_solutions =
        requested == -1 || method == 1 ? Tuning::kAllSolutions : static_cast<int>(requested);
    const std::int64_t index = read_.integer("solution_index", 0, -kMaxInt, kMaxInt);
    if (method == 2 && index != 0 && index != -1) it.solution_index = index;
    if (const std::int64_t bytes = read_.integer("workspace", 0, 0); bytes != 0) {
      it.workspace_bytes = std::min(bytes, Tuning::kMostWorkspace);
    }
    it.rocblas_flags = read_.text("flags") == "none" ? 0 : read_.integer("flags", 0, 0, kMaxInt);
    if (read_.has("atomics_mode")) it.atomics = read_.text("atomics_mode") != "atomics_not_allowed";
    if (read_.flag("atomics_allowed")) it.atomics = true;
    if (read_.flag("atomics_not_allowed")) it.atomics = false;
  }

  Reader read_;
  Syntax syntax_;
};

std::string default_name(const Case& test) {
  const harness::Product& product = test.product;
  return formatted("{}-{}-{}x{}x{}{}", facts(product.a.type).name, test.layout(), product.d.rows,
                   product.d.cols, product.a.cols,
                   test.count() > 1 ? formatted("-b{}", test.count()) : "");
}

double bytes_of(const Matrix& matrix) {
  const auto elements = static_cast<double>(matrix.rows * matrix.cols * matrix.batches);
  return std::min(elements * facts(matrix.type).bits() / 8,
                  static_cast<double>(matrix.span_bytes()));
}

}  // namespace

std::string Case::family() const {
  const std::size_t slash = name.find('/');
  return slash == std::string::npos ? "" : name.substr(0, slash);
}

std::string Case::layout() const {
  const auto letter = [](const Matrix& matrix, bool transposed) {
    return matrix.conjugate ? 'C' : transposed ? 'T' : 'N';
  };
  return {letter(product.a, transpose_a), letter(product.b, transpose_b)};
}

double Case::operations() const {
  return (facts(product.a.type).complex() ? 8 : 2) * static_cast<double>(product.a.cols) *
         static_cast<double>(product.a.rows) *
         static_cast<double>(product.b.cols * product.b.batches);
}

double Case::bytes() const {
  return bytes_of(product.a) + bytes_of(product.b) + bytes_of(product.d) +
         static_cast<double>(fusion.bytes()) + (product.reads_c() ? bytes_of(product.c) : 0);
}

bool Case::c_is_like_d() const {
  const Matrix &c = product.c, &d = product.d;
  return c.type == d.type && c.col_stride == d.col_stride && c.batch_stride == d.batch_stride;
}

void Case::check_runnable() const {
  if (!fault.empty()) throw Error(fault_status, fault);
  if (extras.empty()) return;
  std::vector<std::string> options;
  options.reserve(extras.size());
  for (const auto& [key, value] : extras) options.push_back(formatted("{} {}", key, value));
  fail(WAVEMM_UNSUPPORTED, "{}: no driver here runs {}", origin, fmt::join(options, ", "));
}

Case make_case(const Settings& settings, const std::string& origin, Syntax syntax) {
  try {
    Case test = CaseReader(settings, syntax).test;
    test.origin = origin;
    test.named = settings.contains("name");
    test.name = Reader(settings).text("name", default_name(test));
    return test;
  } catch (const Error& error) {
    return faulty_case(settings, origin, error);
  }
}

Case faulty_case(const Settings& settings, const std::string& origin, const Error& error) {
  return {.name = settings.contains("name") ? settings.at("name").front() : origin,
          .origin = origin,
          .fault = formatted("{}: {}", origin, error.what()),
          .fault_status = error.status()};
}

}  // namespace wavemm::bench
