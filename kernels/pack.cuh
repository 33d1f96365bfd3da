// Copies operands that a kernel cannot read where they are into aligned rows, padded with zeros. On
// the way it transposes, converts, expands complex numbers, scales integer weights and splits f32.
#pragma once

#include "kernels/reader.cuh"
#include "kernels/split.cuh"
#include "kernels/stream_order.cuh"

namespace wavemm::kernels {

template <class Config>
class Pack {
 public:
  using Arguments = PackArguments;
  static constexpr int kThreads = Arguments::kThreads;

  WAVEMM_DEVICE static void run(const Arguments& args) {
    using Result = typename Config::Result;
    await_previous_kernel();
    const u32 of_a =
        copy<typename Config::GivenA, typename Config::Input, Config::kPlanes, false>(args, 0);
    const u32 of_b =
        copy<typename Config::GivenB, typename Config::InputB, Config::kPlanes, true>(args, 1);
    copy<Result, part_t<Result>, 1, false>(args, 2);
    if constexpr (Config::kPlanes > 1) leave_marks(args.marks, of_a, of_b);
  }

 private:
  using Vector = Raw<16>;

  /// Of a vector in the target's first plane.
  struct Spot {
    u32 batch, line, vector;
  };

  /// The block's share of an operand. Returns the thread's split::Range::mark().
  template <class Given, class Input, int kPlanes, bool kIsB>
  WAVEMM_DEVICE static u32 copy(const Arguments& args, int operand) {
    using From = Reader<Given, Input, kIsB>;
    using To = storage_t<Input>;
    constexpr int kWidth = sizeof(Vector) / sizeof(To);
    const PackJob& job = args.jobs[operand];
    split::Range range;
    // The chunks of all operands are numbered in a row, and dealt to the blocks in turn.
    u32 chunk = wave::block_index() - job.first_block;
    if (wave::block_index() < job.first_block) chunk += args.blocks;
    WAVEMM_UNROLL_BY(1)
    for (; chunk < job.chunks; chunk += args.blocks) {
      const Spot at = place_of(job, chunk * kThreads + wave::thread_index());
      if (at.batch >= job.batches || at.vector >= job.vectors_per_line) continue;
      if constexpr (kPlanes == 1) {
        write_converted<To>(job, at, read<From, kWidth>(job, at));
      } else {
        write_parts<kPlanes, kIsB>(job, at, read<From, kWidth>(job, at), range);
      }
    }
    return range.mark();
  }

  WAVEMM_DEVICE static Spot place_of(const PackJob& job, u32 index) {
    const auto [piece, in_piece] = job.piece_vectors.divide(index);
    const auto [strip, line] = job.lines.divide(piece);
    const auto [batch, in_line] = job.pieces_per_line.divide(strip);
    return {batch, line, in_line * job.piece_vectors.value + in_piece};
  }

  template <class From, int kWidth>
  WAVEMM_DEVICE static auto read(const PackJob& job, Spot at) {
    using Value = typename From::Value;
    const u32 first = at.vector * kWidth;
    const int left = static_cast<int>(smaller<i64>(i64{job.length} - first, 2 * kWidth));
    const u32 in_block = From::kBlocks ? at.line % 2 : 0;
    const From source(job.source, at.batch, at.line - in_block, first);
    Run<Value, kWidth> values = {};
    if (left >= kWidth && source.read_weights(values)) return values;
    if constexpr (From::kMayBeDense && sizeof(values) >= sizeof(Vector)) {
      const Value* address = source.address(0, 0);
      // Away from a line's ends, the aligned vectors around the wanted ones are in the line too.
      const bool aligned = reinterpret_cast<u64>(address) % sizeof(Vector) == 0;
      if (source.dense() && (aligned ? left >= kWidth : first > 0 && left >= 2 * kWidth)) {
        WAVEMM_UNROLL
        for (int i = 0; i < kWidth; i += sizeof(Vector) / sizeof(Value)) {
          wave::detail::write(values.elements + i, read_unaligned(address + i));
        }
        return values;
      }
    }
    WAVEMM_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      if (i < left) values.elements[i] = source.at(in_block, i);
    }
    return values;
  }

  WAVEMM_DEVICE static Vector read_unaligned(const void* source) {
    const auto skew = static_cast<u32>(reinterpret_cast<u64>(source) % sizeof(Vector));
    const auto* aligned = reinterpret_cast<const Vector*>(static_cast<const char*>(source) - skew);
    const auto low = load_aligned<Vector>(aligned);
    const auto high = skew == 0 ? Vector{} : load_aligned<Vector>(aligned + 1);
    // A shift for each bit of the skew keeps every index constant, and the words in registers.
    const auto pick = [skew](u32 bit, u32 near, u32 far) { return (skew & bit) != 0 ? far : near; };
    const auto word = [&](int i) { return i < 4 ? low.words[i] : high.words[i - 4]; };
    const auto past_pairs = [&](int i) { return pick(8, word(i), word(i + 2)); };
    const auto past_words = [&](int i) { return u64{pick(4, past_pairs(i), past_pairs(i + 1))}; };
    Vector vector;
    WAVEMM_UNROLL
    for (int i = 0; i < 4; ++i) {
      vector.words[i] =
          static_cast<u32>((past_words(i + 1) << 32 | past_words(i)) >> (skew % 4 * 8));
    }
    return vector;
  }

  WAVEMM_DEVICE static Vector* line_of(const PackJob& job, Spot at, int planes) {
    const u64 line = u64{at.batch} * job.lines.value + at.line;
    return static_cast<Vector*>(job.target) + line * job.vectors_per_line * planes;
  }

  template <class To, class Value, int kWidth>
  WAVEMM_DEVICE static void write_converted(const PackJob& job, Spot at,
                                            const Run<Value, kWidth>& values) {
    Run<To, kWidth> run;
    WAVEMM_UNROLL
    for (int i = 0; i < kWidth; ++i) run.elements[i] = convert<To>(values.elements[i]);
    run.store(reinterpret_cast<To*>(line_of(job, at, 1) + at.vector));
  }

  /// Three planes are the parts. Six are the terms' factors, which any kernel can multiply.
  template <int kPlanes, bool kIsB, int kWidth>
  WAVEMM_DEVICE static void write_parts(const PackJob& job, Spot at, Run<f32, kWidth> rest,
                                        split::Range& range) {
    Run<bf16, kWidth> parts[split::kParts];
    WAVEMM_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      range.add(rest.elements[i]);
      WAVEMM_UNROLL
      for (auto& part : parts) part.elements[i] = split::take_part(rest.elements[i]);
    }
    const u32 run = job.plane_vectors.value;
    const auto [step, in_step] = job.plane_vectors.divide(at.vector);
    Vector* target = line_of(job, at, kPlanes) + step * kPlanes * run + in_step;
    WAVEMM_UNROLL
    for (int plane = 0; plane < kPlanes; ++plane) {
      const int part = kPlanes == split::kParts ? plane : split::part_in(plane, kIsB);
      parts[part].store(reinterpret_cast<bf16*>(target + plane * run));
    }
  }

  WAVEMM_DEVICE static void leave_marks(const Marks& marks, u32 of_a, u32 of_b) {
    auto* of_waves = static_cast<Pair<u32>*>(wave::dynamic_shared_memory());
    const Pair<u32> of_wave{split::least_in_wave(of_a), split::least_in_wave(of_b)};
    if (wave::lane_index() == 0) of_waves[wave::thread_index() / wave::kWaveSize] = of_wave;
    wave::synchronize_workgroup();
    if (wave::thread_index() != 0) return;
    WAVEMM_UNROLL
    for (int i = 0; i < kThreads / wave::kWaveSize; ++i) {
      of_a = smaller(of_a, of_waves[i].first);
      of_b = smaller(of_b, of_waves[i].second);
    }
    marks.pairs[2 * wave::block_index()] = static_cast<u8>(of_a);
    marks.pairs[2 * wave::block_index() + 1] = static_cast<u8>(of_b);
  }
};

}  // namespace wavemm::kernels
