#include "bench/output/csv.hpp"

#include "bench/drivers/peer.hpp"
#include "bench/input/workload.hpp"
#include "core/formatted.hpp"

namespace wavemm::bench {
namespace {

/// A cell that a spreadsheet neither splits nor evaluates.
std::string text_cell(const std::string& raw) {
  std::string text = printable(raw);
  if (const std::size_t first = text.find_first_not_of(' ');
      first != std::string::npos && text.find_first_of("=+-@") == first) {
    text.insert(0, 1, '\'');
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return formatted("\"{}\"", fmt::join(split(text, '"'), "\"\""));
}

std::string number_cell(std::optional<double> value) {
  return value ? formatted("{:g}", *value) : "";
}

class Record {
 public:
  Record(const Case& test, const Result& result) : test_(test), result_(result), it_(test) {}

  void add(std::string title, const auto& value, bool wanted = true) {
    if (!wanted) return;
    titles.push_back(std::move(title));
    values.push_back(fmt::to_string(value));
  }

  void add_mblas() {
    add_shape("transA_option", "transB_option");
    add("lda", it_.a.col_stride);
    add("ldb", it_.b.col_stride);
    add("ldc", it_.c.col_stride);
    add("batch_count", it_.batches, it_.batches > 1 || is_batched_function());
    const std::string& driver = result_.driver;
    const std::string library = driver == "rocblas"            ? "rocBLAS"
                                : driver == "hipblaslt"        ? "hipBLASLt"
                                : driver.starts_with("cublas") ? "cuBLAS"
                                                               : driver.substr(0, driver.find(':'));
    add(library + "-Gflops", billions_a_second(test_.operations()));
    add(library + "-GB/s", billions_a_second(test_.bytes()));
    add(library + "-us", microseconds());
  }

  void add_rocblas() {
    add_shape("transA", "transB");
    add_operands(test_.function.batch == Function::Batch::strided, test_.function.extended);
    add("batch_count", it_.batches, test_.function.extended || is_batched_function());
    add("cold_iters", test_.cold_iters);
    add("hot_iters", test_.iters);
    add("rocblas-Gflops", billions_a_second(test_.operations()));
    add("us", microseconds());
    add_error("norm_error_1");
  }

  void add_hipblaslt() {
    add("transA", it_.op_a);
    add("transB", it_.op_b);
    add("grouped_gemm", 0);
    add("batch_count", it_.batches);
    add("m", it_.m);
    add("n", it_.n);
    add("k", it_.k);
    add_operands(true, true);
    add("a_type", flag_name(it_.a.type));
    add("b_type", flag_name(it_.b.type));
    add("c_type", flag_name(it_.c.type));
    add("d_type", flag_name(it_.d.type));
    add("compute_type", flag_name(test_.product.compute));
    const KeysAndValues fused = keys_of(test_.fusion.steps);
    const auto add_fused = [&](const char* key, std::string_view absent) {
      const auto found = std::ranges::find(fused, key, &KeysAndValues::value_type::first);
      const std::string_view value = found != fused.end() ? found->second : absent;
      add(key, value == "s" ? "1" : value == "v" ? "2" : value);
    };
    for (const char* key : {"scaleA", "scaleB", "scaleC", "scaleD", "amaxD"}) add_fused(key, "0");
    add_fused("activation_type", "none");
    add_fused("bias_vector", "0");
    add_fused("bias_type", flag_name(it_.d.type));
    add("rotating_buffer", test_.rotating_bytes >> 20, test_.rotating_bytes != 0);
    add("hipblaslt-Gflops", billions_a_second(test_.operations()));
    add("hipblaslt-GB/s", billions_a_second(test_.bytes()));
    add("us", microseconds());
    add_error("norm_error");
    for (const char* title : {"atol", "rtol"}) add(title, "", result_.error.has_value());
  }

  std::vector<std::string> titles, values;

 private:
  [[nodiscard]] bool is_batched_function() const {
    return test_.function.batch > Function::Batch::none;
  }

  [[nodiscard]] std::string billions_a_second(double count) const {
    return result_.timing ? number_cell(count / result_.timing->seconds * 1e-9) : "";
  }

  [[nodiscard]] std::string microseconds() const {
    return result_.timing ? number_cell(result_.timing->seconds * 1e6) : "";
  }

  void add_shape(const char* op_a, const char* op_b) {
    add(op_a, it_.op_a);
    add(op_b, it_.op_b);
    add("M", it_.m);
    add("N", it_.n);
    add("K", it_.k);
  }

  void add_operands(bool strides, bool with_d) {
    const auto add_operand = [&](char name, const harness::Matrix& matrix) {
      add(formatted("ld{}", name), matrix.col_stride);
      add(formatted("stride_{}", name), matrix.batch_stride, strides);
    };
    add("alpha", test_.product.alpha);
    add_operand('a', it_.a);
    add("beta", test_.product.beta);
    add_operand('b', it_.b);
    add_operand('c', test_.product.c);
    if (with_d) add_operand('d', it_.d);
  }

  /// The reference is a sample, so its speed would say nothing.
  void add_error(const char* title) {
    if (!result_.error) return;
    add("CPU-Gflops", "");
    add("CPU-us", "");
    add(title, number_cell(result_.relative_error));
  }

  const Case& test_;
  const Result& result_;
  Gemm it_;
};

}  // namespace

std::string csv_lines(const Case& test, const Result& result, std::size_t position, bool labelled) {
  Record record(test, result);
  const bool hipblaslt = test.dialect == Dialect::hipblaslt;
  const bool mblas = !hipblaslt && test.dialect != Dialect::rocblas;
  (mblas ? record.add_mblas() : hipblaslt ? record.add_hipblaslt() : record.add_rocblas());
  record.add("name", text_cell(test.name), labelled);
  record.add("driver", text_cell(result.driver), labelled);
  record.add("ratio", number_cell(result.ratio), labelled);
  record.add("plan", text_cell(result.plan), labelled);
  record.add("", "", mblas);  // Its lines end in a comma.
  return formatted("{}{}\n{}{}\n", hipblaslt ? formatted("[{}]:", position) : "",
                   fmt::join(record.titles, ","), hipblaslt ? "    " : "",
                   fmt::join(record.values, ","));
}

}  // namespace wavemm::bench
