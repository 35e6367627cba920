// Each factorisation and solve halves its matrix until it is small, so that nearly all the work is in products.
#include "core/linalg/blas.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "core/processor.hpp"

namespace tmbpy::blas {

extern const Loops loops_baseline, loops_avx2, loops_avx512;

std::vector<NamedLoops> available_loops() {
  std::vector<NamedLoops> found;
#ifdef TMBPY_X86_RUNNERS
  if (has_avx512()) found.push_back({"avx512", &loops_avx512});
  if (has_avx2()) found.push_back({"avx2", &loops_avx2});
#endif
  found.push_back({"baseline", &loops_baseline});
  return found;
}

const Loops* loops = [] {
  const char* wanted = std::getenv("TMBPY_INSTRUCTION_SET");
  for (const NamedLoops& candidate : available_loops())
    if (wanted && candidate.instruction_set == wanted) return candidate.loops;
  return available_loops().front().loops;
}();

namespace {

constexpr Index small = 16;

// About half, in whole vectors.
Index half(Index size) { return (size + 15) / 16 * 8; }

void multiply_plainly(double alpha, In a, In b, double beta, Out c, const double* weights, bool lower_only) {
  for (Index j = 0; j < c.columns; j++)
    for (Index i = lower_only ? j : 0; i < c.rows; i++) {
      double sum = 0;
      for (Index k = 0; k < a.columns; k++) sum += (weights ? weights[k] * a(i, k) : a(i, k)) * b(k, j);
      c(i, j) = alpha * sum + (beta == 0 ? 0 : beta * c(i, j));
    }
}

void multiply_in_tiles(double alpha, In a, In b, double beta, Out c, const double* weights, bool lower_only) {
  if (c.rows * c.columns * a.columns <= 64 || c.row_step != 1)
    return multiply_plainly(alpha, a, b, beta, c, weights, lower_only);
  struct alignas(64) Buffer {
    double values[product_buffer_size];
  };
  thread_local const std::unique_ptr<Buffer> buffer(new Buffer);
  loops->multiply({alpha, a, weights, b, beta, c, lower_only}, buffer->values);
}

void multiply_vector(double alpha, In a, In x, double beta, Out y) {
  if (a.row_step == 1 && y.row_step == 1 && a.rows > 1) {
    loops->combine(alpha, {a.data, a.rows, a.columns, a.column_step}, x.data, x.row_step, beta, y.data);
  } else if (a.column_step == 1 && x.row_step == 1) {
    loops->project(alpha, {a.data, a.columns, a.rows, a.row_step}, x.data, beta, y.data, y.row_step);
  } else {
    multiply_in_tiles(alpha, a, x, beta, y, nullptr, false);
  }
}

// x = x t'^-1. Each row of x is one right-hand side, so that several of them fill a vector.
void solve_rows(In t, bool lower, bool unit, Out x) {
  const Index size = t.rows;
  if (size > small) {
    const Index first = lower ? 0 : half(size), second = lower ? half(size) : 0;
    const Index solved = lower ? half(size) : size - half(size), left = size - solved;
    const Out known = x.block(0, first, x.rows, solved), rest = x.block(0, second, x.rows, left);
    solve_rows(t.block(first, first, solved, solved), lower, unit, known);
    multiply(-1, known, t.block(second, first, left, solved).transpose(), 1, rest);
    return solve_rows(t.block(second, second, left, left), lower, unit, rest);
  }
  for (Index solved = 0; solved < size; solved++) {
    const Index j = lower ? solved : size - 1 - solved, first = lower ? 0 : j + 1;
    const double scale = unit ? 1 : 1 / t(j, j);
    if (x.rows > 1 && solved > 0) {
      loops->combine(-scale, {&x(0, first), x.rows, solved, x.column_step}, &t(j, first), t.column_step, scale,
                     &x(0, j));
    } else {
      for (Index k = first; k < first + solved; k++) x(0, j) -= x(0, k) * t(j, k);
      for (Index i = 0; i < x.rows; i++) x(i, j) *= scale;
    }
  }
}

// Takahashi's recurrence.
void complete_small_inverse(Out a, Index columns) {
  double l[small];
  for (Index j = columns; j-- > 0;) {
    for (Index i = j + 1; i < a.rows; i++) l[i] = a(i, j);
    double diagonal = 1 / a(j, j);
    for (Index i = j + 1; i < a.rows; i++) {
      double sum = 0;
      for (Index k = j + 1; k < a.rows; k++) sum -= a(k, i) * l[k];
      diagonal -= l[i] * (a(i, j) = a(j, i) = sum);
    }
    a(j, j) = diagonal;
  }
}

void swap_rows(Out a, const Index* swaps, Index count) {
  for (Index j = 0; j < a.columns; j++)
    for (Index i = 0; i < count; i++) std::swap(a(i, j), a(i + swaps[i], j));
}

// Row i changes places with the row `swaps[i]` below it.
void factor_lu(Out a, Index* swaps) {
  if (a.columns == 1) {
    double *column = a.data, *end = column + a.rows;
    *swaps = std::max_element(column, end, [](double x, double y) { return std::abs(x) < std::abs(y); }) - column;
    std::swap(column[0], column[*swaps]);
    if (column[0] != 0) Vector::Map(column + 1, a.rows - 1) /= column[0];
    return;
  }
  const Index left = a.columns / 2, right = a.columns - left;
  const Out below = a.block(left, 0, a.rows - left, left), beside = a.block(0, left, left, right);
  factor_lu(a.block(0, 0, a.rows, left), swaps);
  swap_rows(a.from(0, left), swaps, left);
  solve_triangular(a.block(0, 0, left, left), Triangle::lower, beside, Diagonal::unit);
  multiply(-1, below, beside, 1, a.from(left, left));
  factor_lu(a.from(left, left), swaps + left);
  swap_rows(below, swaps + left, right);
}

}  // namespace

void multiply(double alpha, In a, In b, double beta, Out c, const double* weights) {
  if (!weights && a.columns > 0) {
    if (c.columns == 1) return multiply_vector(alpha, a, b, beta, c);
    if (c.rows == 1) return multiply_vector(alpha, b.transpose(), a.transpose(), beta, c.transpose());
  }
  if (c.row_step == 1) return multiply_in_tiles(alpha, a, b, beta, c, weights, false);
  multiply_in_tiles(alpha, b.transpose(), a.transpose(), beta, c.transpose(), weights, false);
}

void multiply_lower(double alpha, In a, In b, double beta, Out c, const double* weights) {
  multiply_in_tiles(alpha, a, b, beta, c, weights, true);
}

void copy(In from, Out to) {
  if (from.row_step == 1 && to.row_step == 1) {
    for (Index j = 0; j < to.columns; j++) std::copy_n(from.data + j * from.column_step, to.rows, to.from(0, j).data);
    return;
  }
  // In strips, so that a transposition uses all of each cache line.
  for (Index top = 0; top < to.rows; top += small)
    for (Index j = 0, bottom = std::min(top + small, to.rows); j < to.columns; j++)
      for (Index i = top; i < bottom; i++) to(i, j) = from(i, j);
}

void mirror_lower(Out a) {
  for (Index first = 0; first < a.rows; first += small) {
    const Index end = std::min(first + small, a.rows);
    for (Index j = first; j < end; j++)
      for (Index i = j + 1; i < end; i++) a(j, i) = a(i, j);
    const Out below = a.block(end, first, a.rows - end, end - first);
    copy(below.transpose(), a.block(first, end, below.columns, below.rows));
  }
}

void solve_triangular(In t, Triangle triangle, Out x, Diagonal diagonal) {
  const bool lower = triangle == Triangle::lower, unit = diagonal == Diagonal::unit;
  if (x.column_step == 1) return solve_rows(t, lower, unit, x.transpose());
  if (x.columns < 4) {
    for (Index j = 0; j < x.columns; j++) solve_rows(t, lower, unit, x.block(0, j, x.rows, 1).transpose());
    return;
  }
  Matrix rows(x.columns, x.rows);
  copy(x.transpose(), rows);
  solve_rows(t, lower, unit, rows);
  copy(rows.transpose(), x);
}

Index ldl(Out a, double* pivots) {
  if (a.columns > small) {
    const Index left = half(a.columns), done = ldl(a.block(0, 0, a.rows, left), pivots);
    if (done < left) return done;
    multiply_lower(-1, a.block(left, 0, a.rows - left, left), a.block(left, 0, a.columns - left, left).transpose(), 1,
                   a.from(left, left), pivots);
    return left + ldl(a.from(left, left), pivots + left);
  }
  double weights[small];
  for (Index j = 0; j < a.columns; j++) {
    double pivot = a(j, j);
    for (Index k = 0; k < j; k++) pivot -= a(j, k) * (weights[k] = a(j, k) * pivots[k]);
    a(j, j) = pivot;
    if (!(pivot > pivots[j] && std::isfinite(pivot))) return j;
    pivots[j] = pivot;
    const Index below = a.rows - j - 1;
    if (j == 0) Vector::Map(a.data + 1, below) *= 1 / pivot;
    loops->combine(-1 / pivot, {a.data + j + 1, below, j, a.column_step}, weights, 1, 1 / pivot, &a(j, j) + 1);
  }
  return a.columns;
}

// With Y = L21 L11^-1, the inverse has Z21 = -Z22 Y and Z11 = (L11 D L11')^-1 - Y' Z21.
void complete_inverse(Out a, Index columns) {
  if (a.rows <= small) return complete_small_inverse(a, columns);
  if (columns == a.rows) {
    columns = half(columns);
    complete_inverse(a.from(columns, columns), a.rows - columns);
  }
  const Out corner = a.block(0, 0, columns, columns), below = a.block(columns, 0, a.rows - columns, columns);
  Matrix y(below.rows, columns);
  copy(below, y);
  solve_rows(corner.transpose(), false, true, y);
  multiply(-1, a.from(columns, columns), y, 0, below);
  const Out beside = a.block(0, columns, columns, below.rows);
  copy(below.transpose(), beside);
  complete_inverse(corner, columns);
  multiply_lower(-1, beside, y, 1, corner);
  mirror_lower(corner);
}

double invert_positive_definite(Out a) {
  Vector pivots = Vector::Zero(a.rows);
  if (ldl(a, pivots.data()) < a.rows) return NAN;
  complete_inverse(a, a.rows);
  double total = 0;
  for (const double pivot : pivots) total += std::log(pivot);
  return total;
}

LU::LU(In a) : factors_(a.rows, a.rows), swaps_(a.rows) {
  copy(a, factors_);
  if (a.rows > 0) factor_lu(factors_, swaps_.data());
}

double LU::log_abs_determinant() const {
  double total = 0;
  for (Index i = 0; i < factors_.rows(); i++) total += std::log(std::abs(factors_(i, i)));
  return total;
}

int LU::sign() const {
  int sign = 1;
  for (Index i = 0; i < factors_.rows(); i++)
    sign *= ((factors_(i, i) > 0) - (factors_(i, i) < 0)) * (swaps_[i] ? -1 : 1);
  return sign;
}

void LU::solve(Out x) const {
  swap_rows(x, swaps_.data(), x.rows);
  solve_triangular(factors_, Triangle::lower, x, Diagonal::unit);
  solve_triangular(factors_, Triangle::upper, x);
}

void LU::invert(Out inverse) const {
  for (Index j = 0; j < inverse.columns; j++)
    for (Index i = 0; i < inverse.rows; i++) inverse(i, j) = i == j;
  solve(inverse);
}

}  // namespace tmbpy::blas
