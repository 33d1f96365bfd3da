// The driver for cuBLASLt and for hipBLASLt, whose interfaces have one shape. `Api` holds a
// library's functions, types and constants, under the same names for both.
#pragma once

#include "bench/drivers/peer.hpp"

/// The functions that both have, given the start of their names.
#define WAVEMM_IMPORT_LT(prefix)                                          \
  WAVEMM_IMPORT(create, prefix##Create);                                  \
  WAVEMM_IMPORT(destroy, prefix##Destroy);                                \
  WAVEMM_IMPORT(multiply, prefix##Matmul);                                \
  WAVEMM_IMPORT(rank_algorithms, prefix##MatmulAlgoGetHeuristic);         \
  WAVEMM_IMPORT(create_operation, prefix##MatmulDescCreate);              \
  WAVEMM_IMPORT(destroy_operation, prefix##MatmulDescDestroy);            \
  WAVEMM_IMPORT(set_in_operation, prefix##MatmulDescSetAttribute);        \
  WAVEMM_IMPORT(create_preference, prefix##MatmulPreferenceCreate);       \
  WAVEMM_IMPORT(destroy_preference, prefix##MatmulPreferenceDestroy);     \
  WAVEMM_IMPORT(set_in_preference, prefix##MatmulPreferenceSetAttribute); \
  WAVEMM_IMPORT(create_layout, prefix##MatrixLayoutCreate);               \
  WAVEMM_IMPORT(destroy_layout, prefix##MatrixLayoutDestroy);             \
  WAVEMM_IMPORT(set_in_layout, prefix##MatrixLayoutSetAttribute)

namespace wavemm::bench {

template <class Api, class Setter, class Object, class Attribute, class Value>
void set(const Api& api, Setter setter, const Object& object, Attribute attribute, Value value) {
  api.check(setter(object.get(), attribute, &value, sizeof(value)), "set an attribute");
}

template <class Api>
class LtDriver final : public Driver {
 public:
  explicit LtDriver(const Venue& venue)
      : stream_(static_cast<typename Api::Stream>(venue.stream.handle())),
        workspace_(venue.device.allocate(Tuning::kMostWorkspace)) {}

  [[nodiscard]] std::string name() const override { return Api::kDriver; }

  [[nodiscard]] bool fuses() const override { return Api::kFuses; }

  [[nodiscard]] std::vector<Solution> prepare(const Request& request) override {
    const Case& test = *request.test;
    const Gemm gemm(test);
    const auto operation = make(api_, api_.destroy_operation, api_.create_operation,
                                Api::compute_type(test.product), Api::data_type(gemm.scalar_type));
    set(api_, api_.set_in_operation, operation, Api::kTransposeA, Api::operation(gemm.op_a));
    set(api_, api_.set_in_operation, operation, Api::kTransposeB, Api::operation(gemm.op_b));
    if constexpr (Api::kHasFastSums) api_.set_math(operation, test.product);
    const auto fuse = [this, operation, &test](const Addresses& at) {
      if constexpr (Api::kFuses) {
        if (test.fusion.steps.any()) api_.set_fusion(operation, test.fusion.placed_at(at.extras));
      }
    };
    fuse(request.at);
    const std::array layouts{layout_of(gemm.a, test), layout_of(gemm.b, test),
                             layout_of(gemm.c, test), layout_of(gemm.d, test)};
    const auto bytes = static_cast<std::uint64_t>(test.tuning.workspace_bytes);
    const auto preference = make(api_, api_.destroy_preference, api_.create_preference);
    set(api_, api_.set_in_preference, preference, Api::kMostWorkspace, bytes);
    if constexpr (Api::kHasPointerArrays) {
      if (gemm.pointer_arrays) api_.use_pointer_arrays(layouts, preference, gemm);
    } else if (gemm.pointer_arrays) {
      fail(WAVEMM_UNSUPPORTED, "the {} driver takes no arrays of pointers", Api::kDriver);
    }

    std::vector<typename Api::Ranked> ranked(request.most_solutions);
    int count = 0;
    const auto status = api_.rank_algorithms(
        handle_.get(), operation.get(), layouts[0].get(), layouts[1].get(), layouts[2].get(),
        layouts[3].get(), preference.get(), request.most_solutions, ranked.data(), &count);
    // The sizes are valid, so an invalid value is a mix of types that it lacks.
    if (status != Api::kInvalidValue) api_.check(status, "choose an algorithm");

    std::vector<Solution> found;
    for (int i = 0; i < count; ++i) {
      if (ranked[i].state != Api::kSuccess) continue;
      Solution& solution = found.emplace_back(api_.identify(ranked[i].algo, i + 1, count));
      solution.call = [this, gemm, operation, layouts, bytes, fuse,
                       algorithm = ranked[i].algo](const Addresses& at) {
        fuse(at);
        api_.check(
            api_.multiply(handle_.get(), operation.get(), &gemm.alpha, at.a, layouts[0].get(), at.b,
                          layouts[1].get(), &gemm.beta, at.c, layouts[2].get(), at.d,
                          layouts[3].get(), &algorithm, workspace_.get(), bytes, stream_),
            "multiply");
      };
    }
    if (found.empty()) fail(WAVEMM_UNSUPPORTED, "{} has no algorithm for this case", Api::kLibrary);
    return found;
  }

 private:
  [[nodiscard]] auto layout_of(const harness::Matrix& stored, const Case& test) const {
    auto layout = make(api_, api_.destroy_layout, api_.create_layout, Api::data_type(stored.type),
                       stored.rows, stored.cols, stored.col_stride);
    if (stored.batches > 1)
      set(api_, api_.set_in_layout, layout, Api::kBatchCount, narrowed(stored.batches));
    if (stored.batches > 1 && !test.pointer_arrays) {
      set(api_, api_.set_in_layout, layout, Api::kBatchStride, stored.batch_stride);
    }
    return layout;
  }

  Api api_;
  typename Api::Stream stream_;
  harness::Buffer workspace_;
  Owned<typename Api::Handle> handle_ = make(api_, api_.destroy, api_.create);
};

}  // namespace wavemm::bench
