#include <clblast_c.h>

#include <cstring>
#include <map>
#include <unordered_map>

#include "bench/drivers/peer.hpp"
#include "core/formatted.hpp"
#include "harness/opencl_device.hpp"
#include "opencl/api.hpp"

namespace wavemm::bench {
namespace {

using harness::Type;

struct Clblast {
  static void check(int status, const char* action) {
    if (status == CLBlastSuccess) return;
    if (status == CLBlastNoHalfPrecision || status == CLBlastNoDoublePrecision) {
      fail(WAVEMM_UNSUPPORTED, "the OpenCL device lacks this precision");
    }
    fail(WAVEMM_DEVICE_ERROR, "CLBlast failed to {}: CLBlastStatusCode {}", action, status);
  }

  using Parameters = std::unordered_map<std::string, std::size_t>;
  using Retrieve = int(cl_device_id, const std::string&, CLBlastPrecision, Parameters&);

  SharedLibrary library = open_library("libclblast.so.1", WAVEMM_PREFIX "/lib");
  WAVEMM_IMPORT(override_parameters, CLBlastOverrideParameters);
  /// clblast::RetrieveParameters, which has only a C++ name.
  Retrieve* retrieve_parameters = imported<Retrieve>(
      library,
      "_ZN7clblast18RetrieveParametersEP13_cl_device_idRKNSt7__cxx1112basic_stringIcSt11char_traits"
      "IcESaIcEEENS_9PrecisionERSt13unordered_mapIS7_mSt4hashIS7_ESt8equal_toIS7_ESaISt4pairIS8_"
      "mEEE");
  WAVEMM_IMPORT(h_single, CLBlastHgemm);
  WAVEMM_IMPORT(h_strided, CLBlastHgemmStridedBatched);
  WAVEMM_IMPORT(s_single, CLBlastSgemm);
  WAVEMM_IMPORT(s_strided, CLBlastSgemmStridedBatched);
  WAVEMM_IMPORT(d_single, CLBlastDgemm);
  WAVEMM_IMPORT(d_strided, CLBlastDgemmStridedBatched);
  WAVEMM_IMPORT(c_single, CLBlastCgemm);
  WAVEMM_IMPORT(c_strided, CLBlastCgemmStridedBatched);
  WAVEMM_IMPORT(z_single, CLBlastZgemm);
  WAVEMM_IMPORT(z_strided, CLBlastZgemmStridedBatched);
};

/// CLBlast runs its direct kernel while m * n * k is under the cube of this, and above that pads
/// the operands for its indirect one.
constexpr const char* kThreshold = "XGEMM_MIN_INDIRECT_SIZE";
constexpr const char* kThresholdOwner = "GemmRoutine";

struct Place {
  Place(const void* address, std::size_t element_bytes) {
    const wavemm_opencl_buffer place = harness::opencl_place_of(address);
    buffer = static_cast<cl_mem>(place.buffer);
    offset = place.offset / element_bytes;
  }

  cl_mem buffer;
  std::size_t offset;
};

class ClblastDriver final : public Driver {
 public:
  explicit ClblastDriver(const Venue& venue)
      : device_(static_cast<cl_device_id>(opencl::device_ids().at(venue.device.info().index))),
        queue_(static_cast<cl_command_queue>(venue.stream.handle())) {}

  [[nodiscard]] std::string name() const override { return "clblast"; }
  [[nodiscard]] bool works_in_place() const override { return true; }

  [[nodiscard]] std::vector<Solution> prepare(const Request& request) override {
    const Gemm it(*request.test);
    if (it.pointer_arrays) fail(WAVEMM_UNSUPPORTED, "OpenCL has no arrays of pointers");
    const auto [precision, multiply] = translated<std::pair<CLBlastPrecision, Call>>(
        "CLBlast", it.only_type("CLBlast"),
        {{Type::f16, {CLBlastPrecisionHalf, call_of<cl_half>(it, api_.h_single, api_.h_strided)}},
         {Type::f32, {CLBlastPrecisionSingle, call_of<float>(it, api_.s_single, api_.s_strided)}},
         {Type::f64, {CLBlastPrecisionDouble, call_of<double>(it, api_.d_single, api_.d_strided)}},
         {Type::c32,
          {CLBlastPrecisionComplexSingle, call_of<cl_float2>(it, api_.c_single, api_.c_strided)}},
         {Type::c64,
          {CLBlastPrecisionComplexDouble,
           call_of<cl_double2>(it, api_.z_single, api_.z_strided)}}});
    std::vector<Solution> solutions;
    for (const auto& [plan, threshold] : {std::pair{"default", thresholds_of(precision).shipped},
                                          {"direct", 1 << 20},
                                          {"indirect", 0}}) {
      const auto call = [this, of = precision, run = multiply,
                         size = threshold](const Addresses& at) {
        set_threshold(of, size);
        run(at);
      };
      solutions.push_back(
          {formatted("kernel={}", plan), call, static_cast<int>(solutions.size()) + 1});
      if (std::ssize(solutions) == request.most_solutions) break;
    }
    return solutions;
  }

 private:
  struct Thresholds {
    std::size_t shipped, current;
  };

  Thresholds& thresholds_of(CLBlastPrecision precision) {
    if (!thresholds_.contains(precision)) {
      Clblast::Parameters parameters;
      Clblast::check(api_.retrieve_parameters(device_, kThresholdOwner, precision, parameters),
                     "read its tuning");
      thresholds_[precision] = {parameters[kThreshold], parameters[kThreshold]};
    }
    return thresholds_[precision];
  }

  void set_threshold(CLBlastPrecision precision, std::size_t size) {
    if (std::exchange(thresholds_of(precision).current, size) == size) return;
    const char* parameter = kThreshold;
    Clblast::check(
        api_.override_parameters(device_, kThresholdOwner, precision, 1, &parameter, &size),
        "change its tuning");
  }

  template <class Element, class Single, class Strided>
  Call call_of(const Gemm& it, Single single, Strided strided) {
    Element alpha, beta;
    std::memcpy(&alpha, it.alpha.room.data(), sizeof(alpha));
    std::memcpy(&beta, it.beta.room.data(), sizeof(beta));
    return [=, this](const Addresses& at) {
      const auto run = [&](auto routine, auto... operands) {
        const auto operation = [](char letter) {
          return operation_of(letter, CLBlastTransposeNo, CLBlastTransposeYes,
                              CLBlastTransposeConjugate);
        };
        Clblast::check(routine(CLBlastLayoutColMajor, operation(it.op_a), operation(it.op_b), it.m,
                               it.n, it.k, alpha, operands..., &queue_, nullptr),
                       "multiply");
      };
      const Place a(at.a, sizeof(Element)), b(at.b, sizeof(Element)), d(at.d, sizeof(Element));
      if (it.batches == 1) {
        return run(single, a.buffer, a.offset, it.a.col_stride, b.buffer, b.offset, it.b.col_stride,
                   beta, d.buffer, d.offset, it.d.col_stride);
      }
      run(strided, a.buffer, a.offset, it.a.col_stride, it.a.batch_stride, b.buffer, b.offset,
          it.b.col_stride, it.b.batch_stride, beta, d.buffer, d.offset, it.d.col_stride,
          it.d.batch_stride, it.batches);
    };
  }

  Clblast api_;
  cl_device_id device_;
  cl_command_queue queue_;
  std::map<CLBlastPrecision, Thresholds> thresholds_;
};

}  // namespace

std::unique_ptr<Driver> open_clblast(const Venue& venue) {
  return std::make_unique<ClblastDriver>(venue);
}

}  // namespace wavemm::bench
