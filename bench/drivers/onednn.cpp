// oneDNN's matmul primitive, on the CPU.
#include <oneapi/dnnl/dnnl.h>
#include <oneapi/dnnl/dnnl_debug.h>

#include "bench/drivers/peer.hpp"
#include "core/formatted.hpp"

namespace wavemm::bench {
namespace {

using harness::Type;

struct Onednn {
  void check(dnnl_status_t status, const char* action) const {
    if (status == dnnl_success) return;
    fail(status == dnnl_unimplemented ? WAVEMM_UNSUPPORTED : WAVEMM_DEVICE_ERROR,
         "oneDNN failed to {}: {}", action, describe(status));
  }

  SharedLibrary library =
      open_library(formatted("libdnnl.so.{}", DNNL_VERSION_MAJOR), WAVEMM_PREFIX "/lib");
  WAVEMM_IMPORT(describe, dnnl_status2str);
  WAVEMM_IMPORT(create_engine, dnnl_engine_create);
  WAVEMM_IMPORT(destroy_engine, dnnl_engine_destroy);
  WAVEMM_IMPORT(create_stream, dnnl_stream_create);
  WAVEMM_IMPORT(destroy_stream, dnnl_stream_destroy);
  WAVEMM_IMPORT(await_stream, dnnl_stream_wait);
  WAVEMM_IMPORT(create_layout, dnnl_memory_desc_create_with_strides);
  WAVEMM_IMPORT(destroy_layout, dnnl_memory_desc_destroy);
  WAVEMM_IMPORT(create_memory, dnnl_memory_create);
  WAVEMM_IMPORT(destroy_memory, dnnl_memory_destroy);
  WAVEMM_IMPORT(point_memory, dnnl_memory_set_data_handle);
  WAVEMM_IMPORT(create_attributes, dnnl_primitive_attr_create);
  WAVEMM_IMPORT(destroy_attributes, dnnl_primitive_attr_destroy);
  WAVEMM_IMPORT(set_scales, dnnl_primitive_attr_set_scales_mask);
  WAVEMM_IMPORT(set_math, dnnl_primitive_attr_set_fpmath_mode);
  WAVEMM_IMPORT(set_post_ops, dnnl_primitive_attr_set_post_ops);
  WAVEMM_IMPORT(create_post_ops, dnnl_post_ops_create);
  WAVEMM_IMPORT(destroy_post_ops, dnnl_post_ops_destroy);
  WAVEMM_IMPORT(append_sum, dnnl_post_ops_append_sum);
  WAVEMM_IMPORT(create_choice, dnnl_matmul_primitive_desc_create);
  WAVEMM_IMPORT(destroy_choice, dnnl_primitive_desc_destroy);
  WAVEMM_IMPORT(next_choice, dnnl_primitive_desc_next_impl);
  WAVEMM_IMPORT(query, dnnl_primitive_desc_query);
  WAVEMM_IMPORT(create_primitive, dnnl_primitive_create);
  WAVEMM_IMPORT(destroy_primitive, dnnl_primitive_destroy);
  WAVEMM_IMPORT(execute, dnnl_primitive_execute);
};

dnnl_data_type_t data_type(Type type) {
  return translated<dnnl_data_type_t>("oneDNN", type,
                                      {{Type::f16, dnnl_f16},
                                       {Type::bf16, dnnl_bf16},
                                       {Type::f32, dnnl_f32},
                                       {Type::f64, dnnl_f64},
                                       {Type::e4m3, dnnl_f8_e4m3},
                                       {Type::e5m2, dnnl_f8_e5m2},
                                       {Type::i8, dnnl_s8},
                                       {Type::u8, dnnl_u8},
                                       {Type::i32, dnnl_s32}});
}

class OnednnDriver final : public Driver {
 public:
  [[nodiscard]] std::string name() const override { return "onednn"; }
  [[nodiscard]] bool works_in_place() const override { return true; }

  [[nodiscard]] std::vector<Solution> prepare(const Request& request) override {
    const harness::Product& it = request.test->product;
    if (request.test->pointer_arrays)
      fail(WAVEMM_UNSUPPORTED, "oneDNN takes no arrays of pointers");
    // Its results are row-major, so it computes D' = B' * A'.
    const Operand source = operand_of(it.b), weights = operand_of(it.a), result = operand_of(it.d);
    const Operand scale = operand_with(1, {1}, Type::f32, {1});
    const auto choice =
        make(api_, api_.destroy_choice, api_.create_choice, engine_.get(), source.layout.get(),
             weights.layout.get(), nullptr, result.layout.get(), attributes_of(it).get());
    std::vector<Solution> solutions;
    do {
      const auto primitive =
          make(api_, api_.destroy_primitive, api_.create_primitive, choice.get());
      const auto call = [=, this,
                         alpha = static_cast<float>(it.alpha)](const Addresses& at) mutable {
        const auto argument = [&](int role, const Operand& operand, void* data) {
          api_.check(api_.point_memory(operand.memory.get(), data), "take an address");
          return dnnl_exec_arg_t{role, operand.memory.get()};
        };
        const std::array arguments{argument(DNNL_ARG_SRC, source, at.b),
                                   argument(DNNL_ARG_WEIGHTS, weights, at.a),
                                   argument(DNNL_ARG_DST, result, at.d),
                                   argument(DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC, scale, &alpha)};
        api_.check(
            api_.execute(primitive.get(), stream_.get(), alpha == 1 ? 3 : 4, arguments.data()),
            "multiply");
        api_.check(api_.await_stream(stream_.get()), "finish");
      };
      const char* implementation = nullptr;
      api_.check(api_.query(choice.get(), dnnl_query_impl_info_str, 0,
                            static_cast<void*>(&implementation)),
                 "name an implementation");
      solutions.push_back({implementation, call, static_cast<int>(solutions.size()) + 1});
    } while (std::ssize(solutions) < request.most_solutions &&
             api_.next_choice(choice.get()) == dnnl_success);
    return solutions;
  }

 private:
  struct Operand {
    Owned<dnnl_memory_desc_t> layout;
    Owned<dnnl_memory_t> memory;
  };
  using Sizes = std::array<dnnl_dim_t, DNNL_MAX_NDIMS>;

  [[nodiscard]] Operand operand_with(int rank, const Sizes& sizes, Type type,
                                     const Sizes& strides) const {
    const auto layout = make(api_, api_.destroy_layout, api_.create_layout, rank, sizes.data(),
                             data_type(type), strides.data());
    return {layout, make(api_, api_.destroy_memory, api_.create_memory, layout.get(), engine_.get(),
                         nullptr)};
  }

  /// Of the transpose.
  [[nodiscard]] Operand operand_of(const harness::Matrix& it) const {
    if (it.batches == 1)
      return operand_with(2, {it.cols, it.rows}, it.type, {it.col_stride, it.row_stride});
    if (it.batch_stride < it.rows * it.cols)
      fail(WAVEMM_UNSUPPORTED, "oneDNN takes no matrices that overlap");
    return operand_with(3, {it.batches, it.cols, it.rows}, it.type,
                        {it.batch_stride, it.col_stride, it.row_stride});
  }

  [[nodiscard]] Owned<dnnl_primitive_attr_t> attributes_of(const harness::Product& it) const {
    auto attributes = make(api_, api_.destroy_attributes, api_.create_attributes);
    if (static_cast<float>(it.alpha) != 1)
      api_.check(api_.set_scales(attributes.get(), DNNL_ARG_SRC, 0), "take alpha");
    if (it.compute == Type::tf32)
      api_.check(api_.set_math(attributes.get(), dnnl_fpmath_mode_tf32), "permit tf32");
    if (it.reads_c()) {
      const auto post_ops = make(api_, api_.destroy_post_ops, api_.create_post_ops);
      api_.check(
          api_.append_sum(post_ops.get(), static_cast<float>(it.beta), 0, dnnl_data_type_undef),
          "take beta");
      api_.check(api_.set_post_ops(attributes.get(), post_ops.get()), "take beta");
    }
    return attributes;
  }

  Onednn api_;
  Owned<dnnl_engine_t> engine_ = make(api_, api_.destroy_engine, api_.create_engine, dnnl_cpu, 0U);
  Owned<dnnl_stream_t> stream_ =
      make(api_, api_.destroy_stream, api_.create_stream, engine_.get(), dnnl_stream_default_flags);
};

}  // namespace

std::unique_ptr<Driver> open_onednn(const Venue&) { return std::make_unique<OnednnDriver>(); }

}  // namespace wavemm::bench
