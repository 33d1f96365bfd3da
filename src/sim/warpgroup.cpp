// wgmma, with its operands in shared memory under a swizzle of 128 bytes, or the first in
// registers.
#include "sim/warpgroup.hpp"

#include <cmath>
#include <cstring>

#include "sim/block.hpp"
#include "sim/elements.hpp"
#include "sim/vectorised.hpp"

namespace wavemm::sim {
namespace {

constexpr int kRows = 16, kMaxCols = 256, kDepthBytes = 32;

/// Fills values[k * lines + line], from the operand's line `first` on.
void read_operand(unsigned long descriptor, bool dense_k, Element element, int first, int lines,
                  float* values) {
  const auto field = [&](int bit) {
    return static_cast<unsigned>(descriptor >> bit & 0x3fff) * 16;
  };
  if (descriptor >> 62 != 1) fail(FaultKind::unsupported, "gives wgmma another swizzle than 128");
  const unsigned start = detail::wavemm_sim_window() + field(0);
  const unsigned next_64_lines = field(16), next_8_rows = field(32);
  const int depth = 8 * kDepthBytes / bits_of(element);
  const auto address_of = [&](unsigned line, unsigned k_byte) {
    const unsigned row = dense_k ? line : k_byte / 2;
    return start + row / 8 * next_8_rows + row % 8 * 128 +
           (dense_k ? k_byte : line / 64 * next_64_lines + line % 64 * 2);
  };
  const unsigned last = address_of(first + lines - 1, kDepthBytes - 1) | 127;
  const std::byte* window = shared_at(start, last + 1 - start, 16) - start;

  RawElements raw{};
  if (!dense_k) {
    for (int k = 0; k < depth; ++k) {
      for (int line = 0; line < lines; line += 8) {
        std::memcpy(&raw.u16[line], window + swizzled(address_of(first + line, 2 * k)), 16);
      }
      decode(raw, element, lines, values + k * lines);
    }
    return;
  }
  for (int line = 0; line < lines; ++line) {
    for (int byte = 0; byte < kDepthBytes; byte += 16)
      std::memcpy(&raw.u8[byte], window + swizzled(address_of(first + line, byte)), 16);
    float along_k[kDepthBytes];
    decode(raw, element, depth, along_k);
    for (int k = 0; k < depth; ++k) values[k * lines + line] = along_k[k];
  }
}

/// The same from a warp's registers, which hold the elements as they do the sums of 16 columns.
void read_registers(const WarpProduct& product, float* values) {
  RawElements raw{};
  for (int k = 0; k < kDepthBytes / 2; ++k) {
    for (int row = 0; row < kRows; ++row) {
      const auto* held = static_cast<const std::byte*>(product.a[row % 8 * 4 + k % 8 / 2]);
      std::memcpy(&raw.u16[row], held + 2 * (k / 8 * 4 + row / 8 * 2 + k % 2), 2);
    }
    decode(raw, product.instruction.a, kRows, values + k * kRows);
  }
}

void multiply(const WarpProduct* product, int warp_of_group) {
  const detail::WarpgroupInstruction& x = product->instruction;
  const int n = x.n, depth = 8 * kDepthBytes / bits_of(x.a);
  float a[kDepthBytes * kRows], b[kDepthBytes * kMaxCols];
  if (product->a[0] != nullptr) {
    read_registers(*product, a);
  } else {
    read_operand(x.descriptor_a, x.dense_k_a, x.a, kRows * warp_of_group, kRows, a);
  }
  read_operand(x.descriptor_b, x.dense_k_b, x.b, 0, n, b);
  const bool whole = x.a == Element::i8 || x.a == Element::u8;
  for (int row = 0; row < kRows; ++row) {
    const auto held = [&](int col) {
      return static_cast<std::uint32_t*>(product->sums[row % 8 * 4 + col % 8 / 2]) + col / 8 * 4 +
             row / 8 * 2;
    };
    float sums[kMaxCols];
    std::fill_n(sums, n, 0);
    if (x.accumulates && !whole) {
      for (int col = 0; col < n; col += 2) std::memcpy(&sums[col], held(col), 8);
    }
    for (int k = 0; k < depth; ++k) {
      for (int col = 0; col < n; ++col)
        sums[col] = std::fma(a[k * kRows + row], b[k * n + col], sums[col]);
    }
    if (whole) {
      for (int col = 0; col < n; ++col) {
        std::uint32_t& sum = held(col)[col % 2];
        sum = (x.accumulates ? sum : 0) + static_cast<std::int32_t>(sums[col]);
      }
    } else {
      for (int col = 0; col < n; col += 2) std::memcpy(held(col), &sums[col], 8);
    }
  }
}

Pending<WarpProduct>& own_products() {
  return running.block->cluster.products[running.block->thread() / 32];
}

}  // namespace

// The lanes of a warp run in order after its barrier, so the first acts for all.
namespace detail {

void wavemm_sim_wgmma(const WarpgroupInstruction* instruction, const void* a, void* sums,
                      Line line) noexcept {
  Block& block = *running.block;
  block.request().a = a;
  block.request().d = sums;
  wavemm_sim_barrier(Operation::wave_barrier, line);
  if (block.lane() != 0) return;
  WarpProduct product{*instruction, {}, {}};
  for (int lane = 0; lane < 32; ++lane) {
    product.a[lane] = (&block.request())[lane].a;
    product.sums[lane] = (&block.request())[lane].d;
  }
  own_products().add(product);
}

void wavemm_sim_wgmma_commit() noexcept {
  if (running.block->lane() == 0) own_products().commit();
}

void wavemm_sim_wgmma_wait(int pending_groups, Line line) noexcept {
  wavemm_sim_barrier(Operation::wave_barrier, line);
  if (running.block->lane() != 0) return;
  own_products().await(pending_groups, [](const WarpProduct& product) {
    call_vectorised<multiply>(&product, running.block->thread() / 32 % 4);
  });
}

}  // namespace detail
}  // namespace wavemm::sim
