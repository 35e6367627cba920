// Compiled once for each instruction set, as the table TMBPY_DENSE_LOOPS. Whatever it calls must be local or typed on
// the vector, or the linker could hand its code to other processors.
#include "core/linalg/dense_loops.hpp"

#include <xsimd/xsimd.hpp>

namespace tmbpy::blas {
namespace {

using V = xsimd::batch<double>;
constexpr Index width = V::size;

// A tile of the product stays in registers, and a block of `a` in the second-level cache (Goto and van de Geijn 2008).
// The depth fixes the order of summation, so it is a constant and not a property of the machine.
constexpr Index tile_rows = 3 * width, tile_columns = width == 8 ? 8 : 4;
constexpr Index block_rows = 8 * tile_rows, block_depth = 256;
static_assert(block_rows * block_depth <= product_buffer_size);

Index least(Index a, Index b) { return a < b ? a : b; }

struct AllLanes {
  V load(const double* from) const { return V::load_unaligned(from); }
  void store(V x, double* to) const { x.store_unaligned(to); }
};

// The lanes from `begin` up to `end`, which lie between 0 and the width. The others read as zero and touch no memory.
struct SomeLanes {
#if defined(__AVX512F__)
  __mmask8 mask() const { return static_cast<__mmask8>((1 << end) - (1 << begin)); }
  V load(const double* from) const { return _mm512_maskz_loadu_pd(mask(), from); }
  void store(V x, double* to) const { _mm512_mask_storeu_pd(to, mask(), x); }
#elif defined(__AVX2__)
  __m256i mask() const {
    const __m256i lane = _mm256_setr_epi64x(0, 1, 2, 3);
    return _mm256_cmpgt_epi64(_mm256_set1_epi64x(end), lane) & ~_mm256_cmpgt_epi64(_mm256_set1_epi64x(begin), lane);
  }
  V load(const double* from) const { return _mm256_maskload_pd(from, mask()); }
  void store(V x, double* to) const { _mm256_maskstore_pd(to, mask(), x); }
#else
  V load(const double* from) const {
    double lanes[width];
    for (Index i = 0; i < width; i++) lanes[i] = i >= begin && i < end ? from[i] : 0;
    return V::load_unaligned(lanes);
  }
  void store(V x, double* to) const {
    for (Index i = begin; i < end; i++) to[i] = x.get(i);
  }
#endif
  Index begin, end;
};

template <class Visit>
[[gnu::always_inline]] inline void for_vectors(Index count, Visit visit) {
  Index i = 0;
  for (; i + width <= count; i += width) visit(i, AllLanes());
  if (i < count) visit(i, SomeLanes{0, count - i});
}

// y = x + beta y. As in BLAS, what is scaled by zero is not read.
template <class Lanes>
[[gnu::always_inline]] inline void add_to(V x, double beta, double* y, Lanes lanes) {
  lanes.store(beta == 0 ? x : fma(V(beta), lanes.load(y), x), y);
}

// Copies some rows of `a`, times the weights, so that a tile reads them in order. Zeros fill the last vector.
void pack(const Product& p, Index row, Index rows, Index first, Index depth, double* to) {
  const Index row_step = p.a.row_step, column_step = p.a.column_step;
  const double* from = p.a.data + row * row_step + first * column_step;
  for (Index k = 0; k < depth; k++, from += column_step, to += tile_rows) {
    const double weight = p.weights ? p.alpha * p.weights[first + k] : p.alpha;
    if (row_step == 1) {
      for_vectors(rows, [&](Index i, auto lanes) { (weight * lanes.load(from + i)).store_aligned(to + i); });
    } else {
      V(0.0).store_aligned(to + (rows - 1) / width * width);
      for (Index i = 0; i < rows; i++) to[i] = weight * from[i * row_step];
    }
  }
}

struct Tile {
  const double *a, *b;
  double* c;
  Index rows, columns, depth;
  Index diagonal;  // the first row to be written in the first column; it grows by one with each column
  double beta;
};

template <int vectors>
void multiply_tile(const Product& p, const Tile& tile) {
  V sums[tile_columns][vectors];
  const double* b[tile_columns];
#pragma GCC unroll 8
  for (Index j = 0; j < tile_columns; j++) {
    b[j] = tile.b + least(j, tile.columns - 1) * p.b.column_step;
    for (V& sum : sums[j]) sum = 0.0;
  }
  const Index step = p.b.row_step;
  const double *a = tile.a, *stop = a + tile.depth * tile_rows;
  for (Index at = 0; a != stop; a += tile_rows, at += step) {
#pragma GCC unroll 8
    for (Index j = 0; j < tile_columns; j++)
      for (int v = 0; v < vectors; v++) sums[j][v] = fma(V::load_aligned(a + v * width), V(b[j][at]), sums[j][v]);
  }
  const double beta = tile.beta;
  const Index rows = tile.rows, columns = tile.columns, diagonal = tile.diagonal, c_step = p.c.column_step;
  double* c = tile.c;
#pragma GCC unroll 8
  for (Index j = 0; j < tile_columns; j++, c += c_step) {
    if (j == columns) break;
#pragma GCC unroll 3
    for (int v = 0; v < vectors; v++) {
      const Index top = v * width, begin = diagonal + j > top ? diagonal + j - top : 0, end = least(width, rows - top);
      if (end - begin == width) {
        add_to(sums[j][v], beta, c + top, AllLanes());
      } else if (begin < end) {
        add_to(sums[j][v], beta, c + top, SomeLanes{begin, end});
      }
    }
  }
}

void multiply_block(const Product& p, Index top, Index bottom, Index first, Index depth, const double* packed) {
  const Index right = p.lower_only ? least(p.c.columns, bottom) : p.c.columns;
  for (Index column = 0; column < right; column += tile_columns)
    for (Index row = top; row < bottom; row += tile_rows) {
      // Whole vectors above the diagonal are left out.
      const Index skipped = p.lower_only && column > row ? (column - row) / width * width : 0, start = row + skipped;
      const Index rows = least(tile_rows, bottom - row) - skipped;
      if (rows <= 0) continue;
      const Tile tile{
          packed + (row - top) * depth + skipped,        p.b.data + first * p.b.row_step + column * p.b.column_step,
          p.c.data + start + column * p.c.column_step,   rows,
          least(tile_columns, right - column),           depth,
          p.lower_only ? column - start : -tile_columns, first == 0 ? p.beta : 1};
      (rows > 2 * width ? multiply_tile<3> : rows > width ? multiply_tile<2> : multiply_tile<1>)(p, tile);
    }
}

void multiply(const Product& p, double* buffer) {
  for (Index first = 0; first < p.a.columns; first += block_depth)
    for (Index top = 0; top < p.c.rows; top += block_rows) {
      const Index depth = least(block_depth, p.a.columns - first), bottom = least(top + block_rows, p.c.rows);
      for (Index row = top; row < bottom; row += tile_rows)
        pack(p, row, least(tile_rows, bottom - row), first, depth, buffer + (row - top) * depth);
      multiply_block(p, top, bottom, first, depth, buffer);
    }
}

// Calls visit.operator()<n>(j, columns) for groups of n columns from the j-th on, so that they share a pass.
template <int size = 8, class Visit>
[[gnu::always_inline]] inline void for_groups(Columns a, Visit visit, Index j = 0) {
  for (; j + size <= a.count; j += size) {
    const double* columns[size];
    for (int k = 0; k < size; k++, a.data += a.step, a.step -= a.taper) columns[k] = a.data;
    visit.template operator()<size>(j, columns);
  }
  if constexpr (size > 1) for_groups<size / 2>(a, visit, j);
}

[[gnu::flatten]] void combine(double alpha, const Columns& a, const double* x, Index x_step, double beta, double* y) {
  for_groups(a, [=, rows = a.rows]<int size>(Index j, const double* const* columns) {
    const double kept = j == 0 ? beta : 1;
    V weights[size];
    for (int k = 0; k < size; k++) weights[k] = alpha * x[(j + k) * x_step];
    for_vectors(rows, [&](Index i, auto lanes) {
      V sum = weights[0] * lanes.load(columns[0] + i);
      for (int k = 1; k < size; k++) sum = fma(weights[k], lanes.load(columns[k] + i), sum);
      add_to(sum, kept, y + i, lanes);
    });
  });
}

[[gnu::flatten]] void project(double alpha, const Columns& a, const double* x, double beta, double* y, Index y_step) {
  for_groups(a, [=, rows = a.rows]<int size>(Index j, const double* const* columns) {
    V sums[size];
    for (V& sum : sums) sum = 0.0;
    for_vectors(rows, [&](Index i, auto lanes) {
      for (int k = 0; k < size; k++) sums[k] = fma(lanes.load(x + i), lanes.load(columns[k] + i), sums[k]);
    });
    for (int k = 0; k < size; k++) {
      double& to = y[(j + k) * y_step];
      to = alpha * reduce_add(sums[k]) + (beta == 0 ? 0 : beta * to);
    }
  });
}

}  // namespace

extern const Loops TMBPY_DENSE_LOOPS{multiply, combine, project};

}  // namespace tmbpy::blas
