// The one source that is built for each GPU, simulated or real.
#include <algorithm>

#include "kernels.hpp"

namespace wave_tests {
namespace {

namespace runtime = samples::gpu;
using namespace fragment_scheduler;

template <class T, class First, class... Rest>
constexpr int index_of() {
  if constexpr (std::is_same_v<T, First>) {
    return 0;
  } else {
    return 1 + index_of<T, Rest...>();
  }
}

template <class T>
constexpr auto kType = static_cast<Type>(index_of<T, double, float, tf32, f16, bf16, e4m3, e5m2,
                                                  e4m3_fnuz, e5m2_fnuz, int, i8, u8, i4, u4>());
template <class Fragment>
constexpr auto kOrder =
    static_cast<Order>(index_of<typename Fragment::layout_type, void, row_major, col_major>());

template <Job kJob, int M, int N, int K, class A, class B = A, class C = sum_t<A>, class D = C>
Case of() {
  return {
      multiply<kJob, A, B, C, D, M, N, K>, kJob, kType<A>, kType<B>, kType<C>, kType<D>, M, N, K};
}

template <class From, class To = From, Job kJob = Job::moved>
Case moved(Sharing sharing = Sharing::none) {
  constexpr Type kFrom = kType<typename From::data_type>, kTo = kType<typename To::data_type>;
  return {rearrange<kJob, From, To>,
          kJob,
          kFrom,
          kFrom,
          kTo,
          kTo,
          From::height(),
          From::width(),
          0,
          kOrder<From>,
          kOrder<To>,
          sharing};
}

template <class From, class Layout = typename apply_transpose_t<From>::layout_type>
Case transposed(Sharing sharing = Sharing::none) {
  return moved<From, apply_data_layout_t<apply_transpose_t<From>, Layout>, Job::transposed>(
      sharing);
}

template <class From, class To>
Case converted() {
  return {convert_all<From, To>, Job::converted, kType<From>, {}, {}, kType<To>, 0, 0, 0};
}

template <class... Types>
std::vector<Case> with_conversions(std::vector<Case> list) {
  list.insert(list.end(), {converted<Types, float>()..., converted<float, Types>()...});
  return list;
}

template <int M, int K, class T, class... Rest>
using A = fragment<matrix_a, M, 16, K, T, Rest...>;
template <int K, int N, class T, class... Rest>
using B = fragment<matrix_b, 16, N, K, T, Rest...>;
template <int M, int N, class T, class... Rest>
using C = fragment<accumulator, M, N, 16, T, Rest...>;

}  // namespace

std::vector<Case> cases() {
  constexpr Job kProduct = Job::product;
  // CDNA takes 32 x 32 at once where it can, so each of its types has a case of that size too.
  return with_conversions<f16, bf16, e4m3, e5m2, e4m3_fnuz, e5m2_fnuz>({
      of<kProduct, 16, 16, 16, f16>(),
      of<kProduct, 64, 32, 32, f16>(),
      of<kProduct, 32, 8, 16, f16>(),
      of<kProduct, 19, 35, 21, f16>(),
      of<kProduct, 8, 32, 16, bf16>(),
      of<kProduct, 32, 32, 32, bf16>(),
      of<kProduct, 16, 32, 32, f16, f16, f16>(),
      of<kProduct, 32, 32, 16, bf16, bf16, bf16>(),
      of<kProduct, 16, 16, 16, f16, f16, f16, float>(),
      of<kProduct, 16, 16, 16, f16, f16, float, f16>(),
      of<kProduct, 16, 16, 7, float>(),
      of<kProduct, 32, 32, 8, float>(),
      of<kProduct, 16, 16, 8, tf32>(),
      of<kProduct, 32, 32, 12, tf32>(),
      of<kProduct, 8, 8, 4, double>(),
      of<kProduct, 32, 32, 16, double>(),

      of<kProduct, 16, 16, 64, i8>(),
      of<kProduct, 32, 32, 37, i8>(),
      of<kProduct, 16, 16, 32, i8, u8>(),
      of<kProduct, 16, 16, 16, u8, i8>(),
      of<kProduct, 16, 16, 32, u8>(),
      of<kProduct, 8, 8, 32, i4>(),
      of<kProduct, 16, 16, 64, i4, u4>(),
      of<kProduct, 16, 16, 19, u4, i4>(),
      of<kProduct, 16, 16, 32, u4>(),
      of<Job::clamped, 16, 16, 32, i8>(),
      of<Job::clamped, 16, 16, 32, u8, i8>(),
      of<Job::clamped, 16, 16, 32, i4, u4>(),

      of<kProduct, 16, 16, 64, e4m3>(),
      of<kProduct, 16, 16, 32, e4m3, e5m2>(),
      of<kProduct, 32, 32, 32, e5m2, e4m3>(),
      of<kProduct, 16, 16, 9, e5m2>(),
      of<kProduct, 16, 16, 64, e4m3_fnuz>(),
      of<kProduct, 16, 16, 32, e4m3_fnuz, e5m2_fnuz>(),
      of<kProduct, 32, 32, 32, e5m2_fnuz, e4m3_fnuz>(),
      of<kProduct, 16, 16, 9, e5m2_fnuz>(),

      of<Job::swapped, 64, 32, 32, f16>(),
      of<Job::swapped, 16, 16, 7, float>(),
      of<Job::swapped, 16, 16, 32, i8, u8>(),
      of<Job::chained, 32, 32, 32, bf16>(),
      of<Job::chained, 19, 19, 19, f16>(),
      of<Job::chained, 16, 16, 16, i8>(),
      of<Job::chained, 16, 16, 16, double>(),
      of<Job::scaled, 16, 16, 16, f16, f16, f16>(),
      of<Job::scaled, 32, 32, 32, bf16, bf16, bf16>(),
      of<Job::scaled, 16, 16, 16, i8, i8, i8>(),

      moved<A<32, 32, f16, row_major>, B<32, 32, bf16, col_major>>(),
      moved<B<20, 9, f16, row_major>, C<20, 9, float, col_major>>(),
      moved<C<16, 32, float, row_major>, C<16, 32, double, row_major>>(),
      moved<C<16, 32, int>, A<16, 32, i4, row_major>>(),
      moved<B<32, 16, u4, col_major>>(),
      moved<C<16, 16, float>, A<16, 16, e4m3, col_major>>(),
      moved<A<16, 32, f16, col_major>, A<16, 32, f16, col_major>, Job::as_registers>(),
      transposed<A<32, 16, f16, row_major>>(),
      transposed<B<8, 24, float, row_major>, row_major>(),
      transposed<C<21, 40, float, col_major>>(),

      moved<A<64, 96, f16, row_major, coop_row_major_2d<kBlockX, kBlockY>>>(Sharing::by_rows),
      moved<B<16, 16, float, col_major, coop_col_major_2d<kBlockX, kBlockY>>>(Sharing::by_columns),
      moved<C<33, 7, double, row_major, coop_row_slice_2d<kBlockX, kBlockY>>>(Sharing::row_slice),
      transposed<B<32, 64, i8, row_major, coop_col_slice_2d<kBlockX, kBlockY>>, row_major>(
          Sharing::column_slice),
      transposed<A<32, 16, f16, col_major, single<kBlockX, kBlockY, kSingleWave>>>(Sharing::single),

      converted<bf16, f16>(),
      converted<float, tf32>(),
  });
}

std::optional<Gpu> gpu() {
#ifdef WAVEMM_WAVE_FMA
  constexpr bool kFmaOnly = true;
#else
  constexpr bool kFmaOnly = false;
#endif
  try {
    static const runtime::Device device = runtime::device();
    return Gpu{device.arch, device.wave_size, kFmaOnly};
  } catch (const runtime::NoDevice&) {
    return {};
  }
}

std::vector<Held> run(const Case& test, const Arguments& operands) {
  using Bytes = std::vector<unsigned char>;
  Arguments args = operands;
  std::vector<runtime::Buffer<unsigned char>> copies;
  for (Operand* operand : {&args.a, &args.b, &args.c, &args.d}) {
    if (operand->memory == nullptr) continue;
    operand->memory =
        copies.emplace_back(Bytes(operand->memory, operand->memory + operand->bytes)).data();
  }
  const runtime::Buffer<Held> held{std::vector<Held>(1 << 14)};
  args.held = held.data();
  const dim3 block =
      test.sharing == Sharing::none ? dim3(gpu()->wave_size) : dim3(kBlockX, kBlockY);
  runtime::launch(test.kernel, {1, block, kSharedBytes}, args);
  const Bytes d = copies.back().to_host();
  std::copy(d.begin(), d.end(), operands.d.memory);
  return held.to_host();
}

}  // namespace wave_tests
