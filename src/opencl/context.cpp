#include "opencl/context.hpp"

#include <algorithm>

#include "opencl/program.hpp"

namespace wavemm::opencl {
namespace {

constexpr std::size_t kKeptScratches = 4;

// These two are as in kernels/opencl.cl.
struct Strides {
  Strides(const Operand& x)
      : offset(x.offset), row(x.row_stride), col(x.col_stride), batch(x.batch_stride) {}
  std::int64_t offset, row, col, batch;
};

struct Arguments {
  std::int64_t m, n, k, part_k;
  Strides a, b, c, d, bias;
  std::uint32_t tiles_m, tiles_n, band, parts;
  std::int32_t output, reads_c;
  std::int32_t bias_type, activation;
};

Arguments arguments_of(const Problem& p, const Plan& plan) {
  const std::int64_t part_k =
      std::max<std::int64_t>(round_up(ceil_div(p.k, plan.split_k), plan.tile_k), 1);
  const auto tiles_m = static_cast<std::uint32_t>(ceil_div(p.m, plan.tile_m));
  return {p.m,
          p.n,
          p.k,
          part_k,
          p.a,
          p.b,
          p.c,
          p.d,
          p.fused().bias,
          tiles_m,
          static_cast<std::uint32_t>(ceil_div(p.n, plan.tile_n)),
          std::min<std::uint32_t>(plan.band, tiles_m),
          static_cast<std::uint32_t>(std::max<std::int64_t>(ceil_div(p.k, part_k), 1)),
          static_cast<std::int32_t>(p.d.type),
          p.reads_c(),
          p.fused().bias.given() ? static_cast<std::int32_t>(p.fused().bias.type) : 0,
          p.fused().activation};
}

/// A kernel with its arguments, which begin alike for both.
class Launch {
 public:
  template <class... Rest>
  Launch(const Owned& kernel, const Problem& p, const Plan& plan, const Rest&... rest)
      : kernel_(kernel.get()), items_(items_of(plan)) {
    add(arguments_of(p, plan));
    add(p.c.data);
    add(p.d.data);
    add(p.fused().bias.data);
    for (const double scalar : {p.alpha, p.beta, p.fused().clamp_min, p.fused().clamp_max}) {
      p.a.type == Type::f64 ? add(scalar) : add(static_cast<float>(scalar));
    }
    (add(rest), ...);
  }

  void queue(Handle queue, Size groups, const Owned& after = nullptr,
             Handle* event = nullptr) const {
    const Size all_items = groups * items_;
    Handle earlier = after.get();
    check(cl().launch(queue, kernel_, 1, nullptr, &all_items, &items_, after ? 1 : 0,
                      after ? &earlier : nullptr, event),
          "launch a kernel");
  }

  [[nodiscard]] Owned queue_with_event(Handle to, Size groups, const Owned& after) const {
    Handle event = nullptr;
    queue(to, groups, after, &event);
    return {event, cl().release_event};
  }

 private:
  template <class Value>
  void add(const Value& value) {
    check(cl().set_argument(kernel_, count_++, sizeof(value), &value), "set an argument");
  }

  Handle kernel_;
  Size items_;
  Count count_ = 0;
};

}  // namespace

Context::Context(Handle context, Handle device, const Facts& facts)
    : device_(device), facts_(facts) {
  check(cl().retain_context(context), "retain a context");
  context_ = Owned(context, cl().release_context);
}

void Context::prepare(const Problem& problem, const Plan& plan) { kernels_for(problem, plan); }

void Context::multiply(const Problem& p, Plan plan, Handle queue) {
  const Kernels& kernels = kernels_for(p, plan);
  const Arguments sizes = arguments_of(p, plan);
  const Size tiles = Size{sizes.tiles_m} * sizes.tiles_n * p.batches;
  const std::scoped_lock lock(mutex_);
  if (sizes.parts > 1) {
    const std::int64_t elements = p.m * p.n * p.batches;
    Problem parts = p;
    parts.fusion = nullptr;
    parts.alpha = 1;
    parts.c = {};
    parts.d = {nullptr, wide_sum_of(p.a.type), p.n, 1, p.m * p.n};
    try {
      Scratch scratch = take_scratch(elements * sizes.parts * bytes_of(parts.d.type), queue);
      parts.d.data = scratch.buffer.get();
      // Events, since the queue may be out of order.
      const Owned summed = Launch(kernels.multiply, parts, plan, p.a.data, p.b.data)
                               .queue_with_event(queue, tiles * sizes.parts, scratch.last_use);
      scratch.last_use =
          Launch(kernels.add_parts, p, plan, parts.d.data, static_cast<Count>(elements))
              .queue_with_event(queue, ceil_div(elements, items_of(plan)), summed);
      if (scratches_.size() == kKeptScratches) scratches_.erase(scratches_.begin());
      scratches_.push_back(std::move(scratch));
      return;
    } catch (const Error& error) {
      if (error.status() != WAVEMM_OUT_OF_MEMORY) throw;
      plan.split_k = 1;
    }
  }
  Launch(kernels.multiply, p, plan, p.a.data, p.b.data).queue(queue, tiles);
}

const Context::Kernels& Context::kernels_for(const Problem& problem, const Plan& plan) {
  const std::string options = options_for(facts_, problem, plan);
  std::unique_lock finding(mutex_);
  Kernels& kernels = kernels_[options];
  finding.unlock();

  const std::scoped_lock building(kernels.building);
  if (kernels.add_parts) return kernels;
  kernels.program = build_program(handle(), device_, options);
  const auto kernel = [&](const char* name) {
    return created("create a kernel", cl().release_kernel, cl().create_kernel,
                   kernels.program.get(), name);
  };
  kernels.multiply = kernel("multiply");
  kernels.add_parts = kernel("add_parts");
  return kernels;
}

Context::Scratch Context::take_scratch(Size bytes, Handle queue) {
  const auto found = std::ranges::find_if(scratches_, [&](const Scratch& scratch) {
    return scratch.bytes >= bytes &&
           (scratch.queue == queue ||
            fact_of<Status>(cl().about_event, scratch.last_use.get(), kEventStatus) == kComplete);
  });
  if (found == scratches_.end()) return {make_buffer(handle(), bytes), nullptr, bytes, queue};
  Scratch scratch = std::move(*found);
  scratches_.erase(found);
  scratch.queue = queue;
  return scratch;
}

}  // namespace wavemm::opencl
