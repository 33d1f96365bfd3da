/** @file
 * What every sample does around its kernels: make operands, time a launch, and report.
 */
#pragma once

#include <cstdio>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "gpu.hpp"
#include "host.hpp"
#include "wavemm/wave/wave.hpp"

namespace samples {

namespace wave = wavemm::wave;

/// The k of one mma_sync(). Without a matrix unit, each lane holds whole rows of A and columns of
/// B, so a deep fragment would not fit in the registers. Device code only.
template <class T>
constexpr int kStep = wave::kOnMatrixUnit<T> ? (sizeof(T) == 8 ? 8 : 16) : (sizeof(T) == 8 ? 2 : 4);

constexpr unsigned blocks_for(int size, int per_block) { return (size - 1) / per_block + 1; }

struct Format {
  const char* name;
  int bits;  ///< Of the significand.
};
template <class T>
inline constexpr Format kFormat{sizeof(T) == 8 ? "f64" : "f32", std::numeric_limits<T>::digits};
template <>
inline constexpr Format kFormat<wave::f16>{"f16", 11};
template <>
inline constexpr Format kFormat<wave::bf16>{"bf16", 8};

/// A random row-major matrix of T, with the same values on the host and on the GPU.
template <class T>
struct Input {
  Input(std::size_t rows, std::size_t cols)
      : host(random_matrix(rows, cols)), device(round_in_place(host.values)) {}

  Matrix host;
  gpu::Buffer<T> device;

 private:
  static std::vector<T> round_in_place(std::vector<double>& values) {
    std::vector<T> rounded(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      rounded[i] = wave::convert<T>(values[i]);
      values[i] = wave::convert<double>(rounded[i]);
    }
    return rounded;
  }
};

/// Full of NaNs, so that an element which is not written is wrong.
template <class T>
gpu::Buffer<T> output(std::size_t rows, std::size_t cols) {
  const T nan = wave::convert<T>(std::numeric_limits<float>::quiet_NaN());
  return gpu::Buffer<T>(std::vector<T>(rows * cols, nan));
}

/// What one launch does, in units such as the TFLOP.
struct Work {
  double amount;
  const char* unit;
};

/// Runs `launch` and tells its speed, or in the simulator what was counted.
template <class Launch>
std::string measure([[maybe_unused]] Work work, const Launch& launch) {
  char text[128];
  launch();
#if WAVEMM_SIMULATED
  std::snprintf(text, sizeof text,
                "simulated, %lu matrix instructions, bank conflicts %lu reading and %lu writing",
                gpu::statistics.matrix_instructions, gpu::statistics.read_conflicts,
                gpu::statistics.write_conflicts);
#else
  double seconds = 0;
  int launches = 0;
  while (seconds < 0.1) {
    launches = 2 * launches + 1;
    const gpu::Moment start;
    for (int i = 0; i < launches; ++i) launch();
    seconds = gpu::Moment().seconds_since(start);
  }
  seconds /= launches;
  std::snprintf(text, sizeof text, "%.1f us, %.2f %s/s", seconds * 1e6, work.amount / seconds,
                work.unit);
#endif
  return text;
}

/// One start of a sample, and whether all its results were right.
class Run {
 public:
  explicit Run(std::vector<int> given) : sizes(std::move(given)) {}

  /// Checks `result`, of which each element sums `terms` products, and prints a line.
  template <class T>
  void report(const char* name, const std::string& measurement, const gpu::Buffer<T>& result,
              const Matrix& expected, int terms) {
    std::vector<double> values;
    values.reserve(expected.values.size());
    for (const T& value : result.to_host()) values.push_back(wave::convert<double>(value));
    const std::string errors =
        find_errors(values, expected, {terms, kFormat<wave::sum_t<T>>.bits, kFormat<T>.bits});
    std::string shape;
    for (const int size : sizes) shape += (shape.empty() ? "" : "x") + std::to_string(size);
    std::printf("%s %s %s on %s: %s\n", name, kFormat<T>.name, shape.c_str(),
                gpu::device().arch.c_str(),
                (errors.empty() ? "right; " + measurement : "WRONG in " + errors).c_str());
    right_ = right_ && errors.empty();
  }

  [[nodiscard]] bool right() const { return right_; }

  const std::vector<int> sizes;

 private:
  bool right_ = true;
};

/// A sample's main(). Returns 0 if it was right, 1 if it was wrong or failed, 2 for bad arguments,
/// and gpu::kSkipped with no GPU.
inline int run_sample(int argc, char** argv, const std::vector<Size>& sizes, void (*sample)(Run&)) {
  const auto fail = [&](const char* message, int status) {
    std::fprintf(stderr, "%s: %s\n", argv[0], message);
    return status;
  };
  try {
    Run run(parse_sizes({argv + 1, argv + argc}, sizes, WAVEMM_SIMULATED));
    sample(run);
    return run.right() ? 0 : 1;
  } catch (const gpu::NoDevice& error) {
    return fail(error.what(), gpu::kSkipped);
  } catch (const std::invalid_argument& error) {
    return fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail("the host lacks memory for these sizes", 1);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}

}  // namespace samples
