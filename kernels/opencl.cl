// The OpenCL back end's kernels, in OpenCL C 1.2. The host defines:
//   Sum, INPUT                   float or double, and the wavemm_type of A and B
//   Offset                       an integer that holds any distance within a tile of A or B
//   TILE_M, TILE_N, TILE_K       a work-group's tile, and its step along k
//   SHARE_M, SHARE_N, WIDTH      a work-item's part of the tile, and the lanes of its vectors
//   STAGES                       2 to load a step while the last one is multiplied, or 1
//   ON_CPU                       1 or 0
//   FUSED                        1 if there may be a bias or an activation
// Strides, orders and D's type are arguments, so a few programs serve every product.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define F32 1
#define F64 2
#define F16 3
#define BF16 4

#define JOINED(a, b) a##b
#define JOIN(a, b) JOINED(a, b)
#define UNROLL _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))

typedef JOIN(Sum, WIDTH) Vector;
#define load_vector JOIN(vload, WIDTH)
#define store_vector JOIN(vstore, WIDTH)

#if INPUT == F16 || INPUT == BF16
typedef ushort Input;
#else
typedef Sum Input;
#endif

#define ITEMS_M (TILE_M / SHARE_M)
#define ITEMS_N (TILE_N / SHARE_N)
#define ITEMS (ITEMS_M * ITEMS_N)
#define VECTORS (SHARE_N / WIDTH)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
/// An item's rows are neighbours in runs of this many, which load together.
#define RUN LESSER(SHARE_M, 16 / (int)sizeof(Sum))

/// In elements.
typedef struct {
  long offset, row, col, batch;
} Strides;

typedef struct {
  long m, n, k, part_k;
  Strides a, b, c, d, bias;
  uint tiles_m, tiles_n, band, parts;
  int output, reads_c;
  int bias_type, activation;  ///< A wavemm_type and a wavemm_activation, or 0.
} Arguments;

/// What only the epilogue needs.
#define ENDING_PARAMETERS                                                                        \
  global const void *c, global void *d, global const void *bias, Sum alpha, Sum beta, Sum least, \
      Sum most
#define ENDING c, d, bias, alpha, beta, least, most

INLINE long index_of(Strides x, long batch, long row, long col) {
  return x.offset + batch * x.batch + row * x.row + col * x.col;
}

INLINE Sum element_of(global const void* data, long index, int type) {
  if (type == F16) return vload_half(0, (global const half*)((global const ushort*)data + index));
  if (type == BF16) return as_float((uint)((global const ushort*)data)[index] << 16);
  return ((global const Sum*)data)[index];
}

/// Each passes a NaN on. f64 has only ReLU and clamp.
INLINE Sum activated(int activation, Sum x, Sum least, Sum most) {
  if (activation == 0) return x;
  if (activation == 1) return x < 0 ? 0 : x;
  if (activation == 5) return x < least ? least : x > most ? most : x;
  const float z = x;
  if (activation == 2) return 0.5f * z * erfc(-M_SQRT1_2_F * z);
  return z / (1 + exp(activation == 3 ? -1.59576912f * z * (1 + 0.044715f * z * z) : -z));
}

/// D = activation(alpha * sum + beta * C + bias) for one element, rounded once.
INLINE void finish(Arguments p, ENDING_PARAMETERS, long batch, long row, long col, Sum sum) {
  Sum value = alpha * sum;
  if (p.reads_c) value += beta * element_of(c, index_of(p.c, batch, row, col), p.output);
  if (FUSED) {
    if (p.bias_type != 0) value += element_of(bias, index_of(p.bias, batch, row, col), p.bias_type);
    value = activated(p.activation, value, least, most);
  }
  const long index = index_of(p.d, batch, row, col);
  if (p.output == F16) {
    vstore_half_rte((float)value, 0, (global half*)((global ushort*)d + index));
  } else if (p.output == BF16) {
    const uint bits = as_uint((float)value);
    const uint nearest_even = bits + 0x7fff + (bits >> 16 & 1);
    ((global ushort*)d)[index] = (isnan((float)value) ? bits | 0x400000 : nearest_even) >> 16;
  } else {
    ((global Sum*)d)[index] = value;
  }
}

// A step of an operand has lines, which are rows of A or columns of B. The items cover a patch of
// it that is eight or more deep, and repeat that patch. In local memory, lines are neighbours.
#define PITCH(lines) ((lines) + 4)
#define PATCH_LINES(lines) LESSER(lines, ITEMS / 8)
#define PATCH_K(lines) (ITEMS / PATCH_LINES(lines))
#define ACROSS(lines) ((lines) / PATCH_LINES(lines))
#define DOWN(lines) (TILE_K / PATCH_K(lines))

/// An item's line and k in the patch, such that its neighbours read neighbouring addresses.
INLINE int2 place_in_patch(int lines, long line_stride, long k_stride) {
  const uint item = get_local_id(0);
  if (abs(k_stride) < abs(line_stride)) return (int2)(item / PATCH_K(lines), item % PATCH_K(lines));
  return (int2)(item % PATCH_LINES(lines), item / PATCH_LINES(lines));
}

/// Lines past the edge repeat the last one.
INLINE void find_offsets(int lines, Offset* offsets, int2 place, long lines_left, long line_stride,
                         long k_stride) {
  const int last = min(lines_left, (long)lines) - 1;
  UNROLL for (int i = 0; i < ACROSS(lines); ++i) {
    offsets[i] = min(place.x + i * PATCH_LINES(lines), last) * (Offset)line_stride +
                 place.y * (Offset)k_stride;
  }
}

/// Zeros stand for what lies past `depth`.
INLINE void fetch(int lines, Sum* values, global const Input* from, const Offset* offsets,
                  int2 place, long k_stride, int depth) {
  UNROLL for (int j = 0; j < DOWN(lines); ++j) {
    const bool inside = depth == TILE_K || place.y + j * PATCH_K(lines) < depth;
    UNROLL for (int i = 0; i < ACROSS(lines); ++i) {
      values[j * ACROSS(lines) + i] =
          inside ? element_of(from + j * PATCH_K(lines) * k_stride, offsets[i], INPUT) : 0;
    }
  }
}

INLINE void deposit(int lines, const Sum* values, local Sum* stage, int2 place) {
  local Sum* to = stage + place.y * PITCH(lines) + place.x;
  UNROLL for (int j = 0; j < DOWN(lines); ++j) {
    UNROLL for (int i = 0; i < ACROSS(lines); ++i) {
      to[j * PATCH_K(lines) * PITCH(lines) + i * PATCH_LINES(lines)] =
          values[j * ACROSS(lines) + i];
    }
  }
}

/// From an item's first row and column to its others.
INLINE int row_of(int i) { return i / RUN * RUN * ITEMS_M + i % RUN; }
INLINE int col_of(int j) { return j * WIDTH * ITEMS_N; }

INLINE void multiply_step(Vector* sums, local const Sum* a, local const Sum* b) {
  // Unrolled, its addresses would be hoisted past the barrier, where a CPU keeps them in memory.
#if ON_CPU
#pragma unroll 1
#else
#pragma unroll
#endif
  for (int k = 0; k < TILE_K; ++k) {
    Vector of_b[VECTORS];
    UNROLL for (int j = 0; j < VECTORS; ++j) {
#if !ON_CPU
      of_b[j] = *(local const Vector*)(b + k * PITCH(TILE_N) + col_of(j));
#else
      of_b[j] = load_vector(0, b + k * PITCH(TILE_N) + col_of(j));
#endif
    }
    UNROLL for (int i = 0; i < SHARE_M; ++i) {
      const Sum of_a = a[k * PITCH(TILE_M) + row_of(i)];
      UNROLL for (int j = 0; j < VECTORS; ++j) sums[i * VECTORS + j] += of_a * of_b[j];
    }
  }
}

INLINE void write_share(Arguments p, ENDING_PARAMETERS, long batch, long row, long col,
                        const Vector* sums) {
  const bool is_plain = !FUSED && p.output <= F64 && p.d.col == 1 && (!p.reads_c || p.c.col == 1);
  Sum rest[SHARE_M * SHARE_N];
  if (is_plain && col + col_of(VECTORS - 1) + WIDTH <= p.n) {
    UNROLL for (int i = 0; i < SHARE_M; ++i) {
      if (row + row_of(i) >= p.m) break;
      global const Sum* from = (global const Sum*)c + index_of(p.c, batch, row + row_of(i), col);
      global Sum* to = (global Sum*)d + index_of(p.d, batch, row + row_of(i), col);
      UNROLL for (int j = 0; j < VECTORS; ++j) {
        Vector value = alpha * sums[i * VECTORS + j];
        if (p.reads_c) value += beta * load_vector(0, from + col_of(j));
        store_vector(value, 0, to + col_of(j));
      }
    }
    return;
  }
  // A copy, so that the sums themselves stay in registers.
  UNROLL for (int i = 0; i < SHARE_M * VECTORS; ++i) store_vector(sums[i], i, rest);
  _Pragma("unroll 1") for (int i = 0; i < SHARE_M && row + row_of(i) < p.m; ++i) {
    _Pragma("unroll 1") for (int j = 0; j < SHARE_N; ++j) {
      const long at = col + col_of(j / WIDTH) + j % WIDTH;
      if (at >= p.n) break;
      finish(p, ENDING, batch, row + row_of(i), at, rest[i * SHARE_N + j]);
    }
  }
}

/// With several parts of k, each part's sums are a matrix of D.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void multiply(Arguments p,
                                                                        ENDING_PARAMETERS,
                                                                        global const Input* a,
                                                                        global const Input* b) {
  local Sum a_stages[STAGES][TILE_K * PITCH(TILE_M)] __attribute__((aligned(64)));
  local Sum b_stages[STAGES][TILE_K * PITCH(TILE_N)] __attribute__((aligned(64)));

  // Bands of tiles sweep along n together, to share what the cache holds.
  const uint group = get_group_id(0), matrix = group / (p.tiles_m * p.tiles_n);
  const uint tile = group % (p.tiles_m * p.tiles_n), in_band = tile % (p.band * p.tiles_n);
  const uint band_start = tile / (p.band * p.tiles_n) * p.band;
  const uint height = min(p.band, p.tiles_m - band_start);
  const long row = (long)(band_start + in_band % height) * TILE_M;
  const long col = (long)(in_band / height) * TILE_N;
  const long first_k = matrix % p.parts * p.part_k, k = min(p.part_k, p.k - first_k);
  a += index_of(p.a, matrix / p.parts, row, first_k);
  b += index_of(p.b, matrix / p.parts, first_k, col);

  const int2 in_a = place_in_patch(TILE_M, p.a.row, p.a.col);
  const int2 in_b = place_in_patch(TILE_N, p.b.col, p.b.row);
  Offset a_offsets[ACROSS(TILE_M)], b_offsets[ACROSS(TILE_N)];
  find_offsets(TILE_M, a_offsets, in_a, p.m - row, p.a.row, p.a.col);
  find_offsets(TILE_N, b_offsets, in_b, p.n - col, p.b.col, p.b.row);

  // Pairs of items share their part of B, which halves the cost of loading it on NVIDIA.
  const uint item = get_local_id(0);
  const int own_row = (item % 2 + item / (2 * ITEMS_N) * 2) * RUN;
  const int own_col = item / 2 % ITEMS_N * WIDTH;
  Vector sums[SHARE_M * VECTORS];
  UNROLL for (int i = 0; i < SHARE_M * VECTORS; ++i) sums[i] = 0;

  // The short step goes first, so that the loop checks nothing.
  Sum of_a[TILE_M * TILE_K / ITEMS], of_b[TILE_N * TILE_K / ITEMS];
  const int depth = k == 0 ? 0 : (k - 1) % TILE_K + 1;
  fetch(TILE_M, of_a, a, a_offsets, in_a, p.a.col, depth);
  fetch(TILE_N, of_b, b, b_offsets, in_b, p.b.row, depth);
  deposit(TILE_M, of_a, a_stages[0], in_a);
  deposit(TILE_N, of_b, b_stages[0], in_b);
  a += depth * p.a.col;
  b += depth * p.b.row;

  int stage = 0;
  for (int steps_left = (k - depth) / TILE_K; steps_left >= 0; --steps_left) {
#if STAGES == 1
    barrier(CLK_LOCAL_MEM_FENCE);
    multiply_step(sums, a_stages[0] + own_row, b_stages[0] + own_col);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (steps_left > 0) {
      fetch(TILE_M, of_a, a, a_offsets, in_a, p.a.col, TILE_K);
      fetch(TILE_N, of_b, b, b_offsets, in_b, p.b.row, TILE_K);
      a += TILE_K * p.a.col;
      b += TILE_K * p.b.row;
    }
#if STAGES == 2
    // After the fetch, which compilers would otherwise sink below the arithmetic.
    barrier(CLK_LOCAL_MEM_FENCE);
    multiply_step(sums, a_stages[stage] + own_row, b_stages[stage] + own_col);
    stage ^= 1;
#endif
    if (STAGES == 2 || steps_left > 0) {
      deposit(TILE_M, of_a, a_stages[stage], in_a);
      deposit(TILE_N, of_b, b_stages[stage], in_b);
    }
  }
  write_share(p, ENDING, matrix, row + own_row, col + own_col, sums);
}

/// Adds the parts of a split k, in order. An item has one element of D.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void add_parts(Arguments p,
                                                                         ENDING_PARAMETERS,
                                                                         global const Sum* parts,
                                                                         uint elements) {
  const uint element = get_global_id(0), n = p.n, in_matrix = p.m * p.n;
  if (element >= elements) return;
  const uint batch = element / in_matrix, at = element % in_matrix;
  Sum sum = 0;
  for (uint part = 0; part < p.parts; ++part)
    sum += parts[(batch * p.parts + part) * in_matrix + at];
  finish(p, ENDING, batch, at / n, at % n, sum);
}
