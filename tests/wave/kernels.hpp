// Kernels that use the fragment API as its manual says, on the simulator or on a card.
#pragma once

#include "cases.hpp"
#include "samples/fragments/gpu.hpp"
#include "wavemm/wave/wave.hpp"

namespace wave_tests {

using namespace wavemm::wave;

/// For the whole block: one copy of an operand, or one fragment's registers.
inline constexpr int kSharedBytes = 32768;

WAVEMM_DEVICE int block_threads() { return static_cast<int>(blockDim.x * blockDim.y); }
WAVEMM_DEVICE int block_thread() {
  return static_cast<int>(threadIdx.y * blockDim.x + threadIdx.x);
}

WAVEMM_DEVICE const unsigned char* first_element(const Operand& from) {
  if (!from.staged) return from.memory + from.first_byte;
  auto* copy = static_cast<unsigned char*>(dynamic_shared_memory());
  synchronize_workgroup();
  for (int i = block_thread(); i < from.bytes; i += block_threads()) copy[i] = from.memory[i];
  synchronize_workgroup();
  return copy + from.first_byte;
}

template <class Fragment>
inline constexpr bool kHasLayout = !std::is_void_v<typename Fragment::layout_type>;

WAVEMM_DEVICE layout_t layout_of(const Operand& matrix) {
  return matrix.row_major ? mem_row_major : mem_col_major;
}

/// With the bounds in the types that `m - blockIdx.x * 16` and the like would have.
WAVEMM_DEVICE bounds bounds_of(const Operand& matrix) {
  return {static_cast<unsigned>(matrix.rows), static_cast<std::size_t>(matrix.cols)};
}

/// Then spoils the padding, as a loop over x[] may.
template <class Fragment>
WAVEMM_DEVICE Fragment load(const Operand& from) {
  const auto* data = reinterpret_cast<const typename Fragment::element_type*>(first_element(from));
  Fragment frag;
  fill_fragment(frag, 5);
  if constexpr (kHasLayout<Fragment>) {
    load_matrix_sync(frag, data, from.ld, bounds_of(from));
  } else {
    load_matrix_sync(frag, data, from.ld, layout_of(from), bounds_of(from));
  }
  using Value = value_t<typename Fragment::data_type>;
  const float junk = std::is_integral_v<Value> ? 7 : __builtin_nanf("");
  for (int i = 0; i < Fragment::num_elements; ++i) {
    const auto [row, col] = Fragment::position(i);
    if (row >= Fragment::height() || col >= Fragment::width()) frag.set(i, convert<Value>(junk));
  }
  return frag;
}

/// Also reports what each thread holds.
template <class Fragment>
WAVEMM_DEVICE void store(const Arguments& args, const Fragment& frag) {
  const Operand& to = args.d;
  auto* data = reinterpret_cast<typename Fragment::element_type*>(to.memory + to.first_byte);
  if constexpr (kHasLayout<Fragment>) {
    store_matrix_sync(data, frag, to.ld, bounds_of(to));
  } else {
    store_matrix_sync(data, frag, to.ld, layout_of(to), bounds_of(to));
  }
  for (int i = 0; i < Fragment::num_elements && Fragment::takes_part(); ++i) {
    const auto [row, col] = Fragment::position(i);
    args.held[i * block_threads() + block_thread()] = {
        row, col, Fragment::member(), Fragment::owns(i), convert<double>(frag.get(i))};
  }
}

template <Job kJob, class A, class B, class C, class D, int M, int N, int K>
__global__ void multiply(Arguments args) {
  constexpr bool kCannotClamp = WAVEMM_CDNA && kOnMatrixUnit<A>;
  if constexpr (kCanMultiply<A> && kCanMultiply<B> && (kJob != Job::clamped || !kCannotClamp)) {
    auto a = load<fragment<matrix_a, M, N, K, A>>(args.a);
    auto b = load<fragment<matrix_b, M, N, K, B>>(args.b);
    const auto c = load<fragment<accumulator, M, N, K, C>>(args.c);
    fragment<accumulator, M, N, K, D> d;
    if constexpr (kJob == Job::product) {
      mma_sync(d, a, b, c);
    } else if constexpr (kJob == Job::clamped) {
      mma_sync(d, a, b, c, clamp_sums{});
    } else if constexpr (kJob == Job::swapped) {
      auto turned = apply_transpose(c);
      mma_sync(turned, apply_transpose(b), apply_transpose(a), turned);
      store(args, turned);
    } else {
      fragment<accumulator, M, N, K, sum_t<A>> ab;
      fill_fragment(ab, 0.0F);
      mma_sync(ab, a, b, ab);
      if constexpr (kJob == Job::chained) {
        mma_sync(d, apply_fragment<decltype(a)>(ab), b, c);
        mma_sync(d, a, apply_fragment<decltype(b)>(ab), d);
      } else {
        const sum_t<A> alpha = 2;
        const C beta = 2;
        for (int i = 0; i < decltype(d)::size(); ++i) {
          d.x[i] = alpha * ab.x[i] + beta * c[i];
          d[i] /= beta;
          d[i] += 3;
          d[i] *= -1;
          d[i] -= 1;
        }
      }
    }
    if constexpr (kJob != Job::swapped) store(args, d);
  }
}

template <Job kJob, class From, class To>
__global__ void rearrange(Arguments args) {
  const auto from = load<From>(args.a);
  if constexpr (kJob == Job::transposed) {
    store(args, apply_data_layout<typename To::layout_type>(apply_transpose(from)));
  } else if constexpr (kJob == Job::as_registers) {
    auto* shared = static_cast<typename From::element_type*>(dynamic_shared_memory());
    store_matrix_sync(shared, to_register_file(from), kWaveSize);
    apply_register_file_t<From> registers;
    load_matrix_sync(registers, shared, kWaveSize);
    store(args, from_register_file<From>(registers));
  } else {
    store(args, apply_fragment<To>(from));
  }
}

template <class From, class To>
__global__ void convert_all(Arguments args) {
  const auto* from = reinterpret_cast<const From*>(args.a.memory);
  auto* to = reinterpret_cast<storage_t<To>*>(args.d.memory);
  for (int i = block_thread(); i < args.a.cols; i += block_threads()) {
    if constexpr (std::is_same_v<To, tf32>) {
      to[i] = round_to_tf32(from[i]);
    } else {
      to[i] = convert<To>(from[i]);
    }
  }
}

}  // namespace wave_tests
