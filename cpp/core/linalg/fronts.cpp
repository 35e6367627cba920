#include "core/linalg/fronts.hpp"

#include <algorithm>

#include "core/linalg/blas.hpp"

namespace tmbpy::fronts {
namespace {

using blas::Index;
using blas::Out;

Out matrix_of(const Front& front, double* workspace) {
  return {workspace + front.matrix, front.size, front.size, 1, front.step()};
}

// Between a dense matrix's lower part, and columns that each run from their diagonal down.
void unpack(const double* packed, Out to, Index columns) {
  for (Index j = 0; j < columns; packed += to.rows - j, j++) std::copy_n(packed, to.rows - j, &to(j, j));
}

void pack(Out from, Index columns, double* packed) {
  for (Index j = 0; j < columns; j++) packed = std::copy_n(&from(j, j), from.rows - j, packed);
}

// Calls visit(own entry, parent's entry) for the lower triangle of what is left of a front after its own columns.
template <class Visit>
void with_parent(const FactorPattern& pattern, const Front& front, double* workspace, Visit visit) {
  if (front.parent < 0) return;
  const Out own = matrix_of(front, workspace).from(front.width, front.width);
  const Out parent = matrix_of(pattern.fronts[front.parent], workspace);
  const int* places = pattern.rows_in_parent.data() + front.in_parent;
  for (Index j = 0; j < own.rows; j++) {
    double *column = &own(0, j), *parent_column = &parent(0, places[j]);
#pragma GCC unroll 4
    for (Index i = j; i < own.rows; i++) visit(column[i], parent_column[places[i]]);
  }
}

// From the roots down, each front takes its parent's part of a symmetric result, and completes its own columns.
template <class Complete>
void descend(const FactorPattern& pattern, double* result, double* workspace, Complete complete) {
  for (auto front = pattern.fronts.rbegin(); front != pattern.fronts.rend(); ++front) {
    const Out matrix = matrix_of(*front, workspace);
    with_parent(pattern, *front, workspace, [](double& own, double parent) { own = parent; });
    blas::mirror_lower(matrix.from(front->width, front->width));
    const int start = pattern.column_start[front->first];
    complete(matrix, front->width, start);
    pack(matrix, front->width, result + start);
  }
}

// The first columns of `s` hold a gradient in those of L and D, and the rest holds the symmetric one in the later
// part of H. With M = (the gradient in L) D^-1 / 2 and N = M21 - S22 L21, they become S21 = N L11^-1 and
// S11 = L11'^-1 X L11^-1. Below its diagonal the symmetric X is L11' M11 - N' L21, and on it the gradient in D
// less that of (N + M21)' L21.
void pull_back_columns(Out l, Out s) {
  const Index width = l.columns, below = l.rows - width;
  const Out l11 = l.block(0, 0, width, width), l21 = l.from(width, 0);
  const Out x = s.block(0, 0, width, width), n = s.block(width, 0, below, width);
  for (Index j = 0; j < width; j++) {
    const auto column = [&](Out of, Index from, Index to) { return Vector::Map(&of(0, j) + from, to - from); };
    column(s, j + 1, s.rows) *= 0.5 / l(j, j);
    x(j, j) -= column(s, width, s.rows).dot(column(l, width, s.rows));
    for (Index i = j + 1; i < width; i++)
      for (Index k = i + 1; k < width; k++) x(i, j) += l(k, i) * x(k, j);
  }
  blas::multiply(-1, s.from(width, width), l21, 1, n);
  blas::multiply_lower(-1, n.transpose(), l21, 1, x);
  blas::mirror_lower(x);
  const auto divide = [&](Out rows) {
    blas::solve_triangular(l11.transpose(), blas::Triangle::upper, rows, blas::Diagonal::unit);
  };
  divide(s.block(0, 0, s.rows, width).transpose());
  divide(x);
  blas::mirror_lower(x);
  blas::copy(n.transpose(), s.block(0, width, width, below));
}

// The solves take this many columns at a time: a small triangle, and the rectangle under it.
constexpr int strip = 8;

struct Strip {
  Strip(const FactorPattern& pattern, const Front& front, const double* factor, int first)
      : width(std::min(strip, front.width - first)),
        height(front.size - first),
        values(factor + pattern.column_start[front.first + first]) {}

  blas::Columns rectangle() const { return {values + width, height - width, width, height - 1, 1}; }

  // Unrolled, so that y stays in registers.
  void forward(double* y) const {
    double known[strip];
#pragma GCC unroll 8
    for (int i = 0; i < strip; i++) {
      if (i == width) break;
      double sum = y[i];
#pragma GCC unroll 8
      for (int j = 0; j < i; j++) sum -= at(i, j) * known[j];
      y[i] = known[i] = sum;
    }
    blas::loops->combine(-1, rectangle(), y, 1, 1, y + width);
  }

  void backward(double* y) const {
    if (height > width) blas::loops->project(-1, rectangle(), y + width, 1, y, 1);
    double sums[strip];
#pragma GCC unroll 8
    for (int i = 0; i < strip; i++) sums[i] = i < width ? y[i] : 0;
#pragma GCC unroll 8
    for (int i = strip - 1; i >= 0; i--) {
      if (i >= width) continue;
      y[i] = sums[i];
#pragma GCC unroll 8
      for (int j = 0; j < i; j++) sums[j] -= at(i, j) * sums[i];
    }
  }

  double at(int i, int j) const { return values[j * height - j * (j + 1) / 2 + i]; }

  blas::Index width, height;
  const double* values;
};

}  // namespace

int factorize(const FactorPattern& pattern, double* factor, double* pivots, double* workspace) {
  const auto open = [&](const Front& front) {
    const Out matrix = matrix_of(front, workspace);
    unpack(factor + pattern.column_start[front.first], matrix, front.width);
    for (Index j = front.width; j < front.size; j++) std::fill_n(&matrix(j, j), front.size - j, 0.0);
  };
  for (const Front& front : pattern.fronts) {
    if (front.is_leaf) open(front);
    const Out matrix = matrix_of(front, workspace), below = matrix.block(front.width, 0, front.below(), front.width);
    const int done = static_cast<int>(blas::ldl(matrix.block(0, 0, front.size, front.width), pivots + front.first));
    pack(matrix, front.width, factor + pattern.column_start[front.first]);
    if (done < front.width) return front.first + done;
    blas::multiply_lower(-1, below, below.transpose(), 1, matrix.from(front.width, front.width), pivots + front.first);
    if (front.is_first_child) open(pattern.fronts[front.parent]);
    with_parent(pattern, front, workspace, [](double own, double& parent) { parent += own; });
  }
  return pattern.size();
}

void forward(const FactorPattern& pattern, const double* factor, double* x, double* workspace) {
  for (const Front& front : pattern.fronts) {
    const int* rows = pattern.rows.data() + pattern.column_start[front.first];
    for (int i = 0; i < front.size; i++) workspace[i] = x[rows[i]];
    for (int j = 0; j < front.width; j += strip) Strip(pattern, front, factor, j).forward(workspace + j);
    for (int i = 0; i < front.size; i++) x[rows[i]] = workspace[i];
  }
}

void backward(const FactorPattern& pattern, const double* factor, double* x, double* workspace) {
  for (auto front = pattern.fronts.rbegin(); front != pattern.fronts.rend(); ++front) {
    const int* rows = pattern.rows.data() + pattern.column_start[front->first];
    for (int i = 0; i < front->size; i++) workspace[i] = x[rows[i]];
    for (int j = (front->width - 1) / strip * strip; j >= 0; j -= strip)
      Strip(pattern, *front, factor, j).backward(workspace + j);
    std::copy_n(workspace, front->width, x + front->first);
  }
}

void invert(const FactorPattern& pattern, const double* factor, double* inverse, double* workspace) {
  descend(pattern, inverse, workspace, [&](Out matrix, Index width, int start) {
    unpack(factor + start, matrix, width);
    blas::complete_inverse(matrix, width);
  });
}

void pull_back(const FactorPattern& pattern, const double* factor, double* gradient, double* workspace) {
  constexpr Index block = 32;
  Vector columns;
  descend(pattern, gradient, workspace, [&](Out matrix, Index width, int start) {
    unpack(gradient + start, matrix, width);
    if (columns.size() < matrix.rows * block) columns.resize(matrix.rows * block);
    for (Index first = (width - 1) / block * block; first >= 0; first -= block) {
      const Index height = matrix.rows - first;
      const Out l(columns.data(), height, std::min(block, width - first), 1, height);
      unpack(factor + start + first * (matrix.rows + height + 1) / 2, l, l.columns);
      pull_back_columns(l, matrix.from(first, first));
    }
  });
}

}  // namespace tmbpy::fronts
