#include "sim/block.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "sim/opcode.hpp"

namespace wavemm::sim {

namespace fibers = boost::context::detail;

WAVEMM_SIM_THREAD_LOCAL Running running;

// Kernels know these as threadIdx, blockIdx, blockDim and gridDim.
#pragma GCC visibility push(default)
extern "C" {
WAVEMM_SIM_THREAD_LOCAL Index3 wavemm_sim_thread_index, wavemm_sim_block_index,
    wavemm_sim_block_size, wavemm_sim_grid_size;
}
#pragma GCC visibility pop

void vfail(FaultKind kind, fmt::string_view format, fmt::format_args args) {
  if (running.block == nullptr) throw Failure{kind, fmt::vformat(format, args)};
  running.block->abandon(kind, format, args);
}

void Block::open(const Launch& launch, const Module& module, std::vector<Region> regions) {
  launch_ = &launch;
  target_ = launch.kernel->target;
  statistics_ = {};
  for (const Index3* index : {&wavemm_sim_thread_index, &wavemm_sim_block_index,
                              &wavemm_sim_block_size, &wavemm_sim_grid_size}) {
    regions.push_back({index, sizeof(Index3), false, "a built-in variable"});
  }
  memory.open(launch, module, regions);
  banks.open(target_);
  matrix_unit_.open(target_);

  wavemm_sim_block_size = launch.block;
  wavemm_sim_grid_size = launch.grid;
  threads_ = 0;
  for (unsigned z = 0; z < launch.block.z; ++z) {
    for (unsigned y = 0; y < launch.block.y; ++y) {
      for (unsigned x = 0; x < launch.block.x; ++x) thread_indices_[threads_++] = {x, y, z};
    }
  }
  block_threads_ = threads_;
  for (unsigned rank = 1; rank < launch.cluster[0] * launch.cluster[1]; ++rank) {
    std::copy_n(thread_indices_.begin(), block_threads_, &thread_indices_[threads_]);
    threads_ += block_threads_;
  }
  if (fibers_ < threads_) create_fibers();
}

std::byte* Block::stack_of(int thread) const {
  return stacks_->begin() + (thread + 1) * kStackStride;
}

void Block::create_fibers() {
  stacks_.emplace((threads_ + 1) * kStackStride);
  for (fibers_ = 0; fibers_ < threads_; ++fibers_) {
    const Context fresh =
        fibers::make_fcontext(stack_of(fibers_) + kStackBytes, kStackBytes, lane_main);
    contexts_[fibers_] = fibers::jump_fcontext(fresh, this).fctx;
  }
}

void Block::lane_main(Transfer from) {
  Block& block = *static_cast<Block*>(from.data);
  fibers::jump_fcontext(from.fctx, nullptr);
  for (;;) block.run_lane();
}

void Block::run_lane() {
  bool threw = false;
  try {
    launch_->kernel->call(launch_->kernel->function, launch_->arguments);
  } catch (...) {
    threw = true;
  }
  if (threw) fail(FaultKind::trap, "throws an exception");
  wait(Operation::exit, 0);
}

void Block::run(Index3 index) {
  wavemm_sim_block_index = index;
  races.begin_block(target_.wave_size);
  waves_.clear();
  for (int first = 0; first < threads_; first += target_.wave_size) {
    const int lanes = std::min(target_.wave_size, threads_ - first);
    waves_.push_back({std::span(requests_).subspan(first, lanes), first, first_lanes(lanes)});
  }
  if (launch_->cluster[0] != 0) return run_cluster();
  while (!waves_.empty()) {
    for (Wave& wave : waves_) run_to_barrier(wave);
    std::erase_if(waves_, [](const Wave& wave) { return wave.live == 0; });
    check_barrier();
    races.pass_barrier();
  }
}

void Block::run_cluster() {
  cluster.reset(threads_);
  std::memset(memory.dynamic_shared(), 0xff, Size{kMaxClusterBlocks} * detail::kBlockWindow);
  while (!waves_.empty()) {
    const std::uint64_t events = cluster.events;
    for (Wave& wave : waves_) {
      const unsigned rank = wave.first_thread / block_threads_;
      wavemm_sim_block_index.x = rank % launch_->cluster[0];
      wavemm_sim_block_index.y = rank / launch_->cluster[0];
      run_to_barrier(wave);
    }
    std::erase_if(waves_, [](const Wave& wave) { return wave.live == 0; });
    races.pass_barrier();
    if (!waves_.empty() && cluster.events == events) {
      fail(FaultKind::divergence, "every warp waits for ever, and that of thread {} on line {}",
           waves_.back().first_thread, waves_.back().common_request().line);
    }
  }
  cluster.check_is_done();
}

void Block::run_to_barrier(Wave& wave) {
  races.begin_wave(wave.first_thread / target_.wave_size);
  for (;;) {
    lanes_to_run_ = wave.live & (wave.live - 1);
    ended_lanes_ = 0;
    switch_to(kScheduler, wave.first_thread + std::countr_zero(wave.live));
    if (failure_) throw Failure(*failure_);
    banks.count(statistics_);
    wave.live &= ~ended_lanes_;
    if (wave.live == 0) return;
    const Request& request = wave.common_request();
    if (request.operation == Operation::syncthreads || request.operation == Operation::s_barrier ||
        request.operation == Operation::await) {
      return;
    }
    execute(request, wave);
    races.begin_step();
  }
}

void Block::execute(const Request& request, const Wave& wave) {
  switch (request.operation) {
    case Operation::amd_matrix:
    case Operation::mma_sync:
      wave.require_all_lanes(target_);
      ++statistics_.matrix_instructions;
      return matrix_unit_.execute(request.operation == Operation::amd_matrix
                                      ? request.instruction
                                      : parse_mma(request.opcode, target_.sm),
                                  wave);
    case Operation::ldmatrix:
      wave.require_all_lanes(target_);
      return wave.load_matrices(request.opcode);
    default:
      return wave.exchange(target_, request.operation);
  }
}

/// Waves may meet at different s_barriers, but the languages want one __syncthreads of them all.
void Block::check_barrier() const {
  const auto first_live = [](const Wave& wave) {
    return wave.first_thread + std::countr_zero(wave.live);
  };
  for (const Wave& wave : waves_) {
    const Request& one = requests_[first_live(waves_.front())];
    const Request& other = requests_[first_live(wave)];
    if (one.operation != other.operation ||
        (one.operation == Operation::syncthreads && one.line != other.line)) {
      fail_divergent(first_live(waves_.front()), one, first_live(wave), other);
    }
  }
}

void Block::wait(Operation operation, int line) {
  if (!running.owns(__builtin_frame_address(0))) fail(FaultKind::limit, "overflows its stack");
  races.leave_lane();
  request().operation = operation;
  request().line = line;
  if (operation == Operation::exit) ended_lanes_ |= Lanes{1} << lane();
  const Lanes others = lanes_to_run_;
  lanes_to_run_ &= others - 1;
  switch_to(thread_, others == 0 ? kScheduler : thread_ - lane() + std::countr_zero(others));
}

void Block::abandon(FaultKind kind, fmt::string_view format, fmt::format_args args) {
  // The standard library's code may be the kernel's instrumented copy, so the checks stop first.
  const bool overflowed = !std::exchange(running, {}).owns(__builtin_frame_address(0));
  failure_ = overflowed ? Failure{FaultKind::limit, fmt::format("needs more than {} KiB of stack",
                                                                kStackBytes / 1024)}
                        : Failure{kind, fmt::vformat(format, args)};
  failure_->message.insert(0, fmt::format("thread {} ", thread_));
  switch_to(thread_, kScheduler);
  __builtin_unreachable();
}

inline void Block::switch_to(int from, int to) {
  if (to == kScheduler) {
    running = {};
  } else {
    thread_ = to;
    races.switch_to(lane());
    wavemm_sim_thread_index = thread_indices_[to];
    running = {reinterpret_cast<std::uintptr_t>(stack_of(to)), kStackBytes, this};
  }
  // Storing the old context on top of the new one leaves nothing to do after the call. As a tail
  // call, it keeps the processor's stack of return addresses in step.
  fibers::ontop_fcontext(contexts_[to], &contexts_[from], [](Transfer old) {
    *static_cast<Context*>(old.data) = old.fctx;
    return old;
  });
}

}  // namespace wavemm::sim
