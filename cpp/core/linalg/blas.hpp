// Dense algebra, in the calling thread and with a fixed order of summation.
//
// An argument is any Eigen matrix, vector, Map, Ref or block, or the transpose() of one; nothing is copied.
// A result must not overlap an input. What is scaled by beta = 0 is not read.
#pragma once

#include <string>
#include <vector>

#include "core/linalg/dense.hpp"
#include "core/linalg/dense_loops.hpp"

namespace tmbpy::blas {

template <class Number>
struct View : Strided<Number> {
  View(Number* first, Index height, Index width, Index down, Index across)
      : Strided<Number>{first, height, width, down, across} {}
  template <class Other>
  View(const View<Other>& v) : View(v.data, v.rows, v.columns, v.row_step, v.column_step) {}
  template <class Dense>
    requires requires(Dense m) { m.rowStride(); }
  View(Dense&& m) : View(m.data(), m.rows(), m.cols(), m.rowStride(), m.colStride()) {}

  Number& operator()(Index i, Index j) const { return this->data[i * this->row_step + j * this->column_step]; }
  View block(Index i, Index j, Index height, Index width) const {
    return {this->data + i * this->row_step + j * this->column_step, height, width, this->row_step, this->column_step};
  }
  View from(Index i, Index j) const { return block(i, j, this->rows - i, this->columns - j); }
  View transpose() const { return {this->data, this->columns, this->rows, this->column_step, this->row_step}; }
};
using In = View<const double>;
using Out = View<double>;

// c = alpha a b + beta c, or with contiguous weights alpha a diag(weights) b + beta c.
void multiply(double alpha, In a, In b, double beta, Out c, const double* weights = nullptr);
// The same on and below the diagonal of c, at half the cost. Z'WZ is multiply_lower(1, z.transpose(), z, 0, c, w).
void multiply_lower(double alpha, In a, In b, double beta, Out c, const double* weights = nullptr);
// Copies the lower triangle to the upper.
void mirror_lower(Out a);
void copy(In from, Out to);

enum class Triangle { lower, upper };
enum class Diagonal { stored, unit };
// x = t^-1 x, reading only that triangle of t. For x t^-1, pass both transposed, and the other triangle.
void solve_triangular(In t, Triangle triangle, Out x, Diagonal diagonal = Diagonal::stored);

// The factorisations work in place, on matrices with contiguous columns.

// From the lower triangle to the whole inverse. Returns log det(a), or NaN if a is not positive definite.
double invert_positive_definite(Out a);

// The first columns of L D L', with D on the diagonal and in `pivots`; `a` may be taller than wide. On entry `pivots`
// holds what each must exceed. Returns the number of columns that succeeded; the next holds its failed pivot.
Index ldl(Out a, double* pivots);
// Given those columns, and the rest of the inverse to their right in both triangles, completes the inverse.
void complete_inverse(Out a, Index columns);

// With partial pivoting. A singular matrix has sign 0, and solutions that are not finite.
class LU {
 public:
  explicit LU(In a);

  double log_abs_determinant() const;
  int sign() const;
  // x = a^-1 x
  void solve(Out x) const;
  void invert(Out inverse) const;

 private:
  Matrix factors_;
  std::vector<Index> swaps_;
};

struct NamedLoops {
  std::string instruction_set;
  const Loops* loops;
};
// Those that this processor can run, fastest first.
std::vector<NamedLoops> available_loops();
// The fastest, or those that TMBPY_INSTRUCTION_SET named when the core was loaded. Only tests assign to it.
extern const Loops* loops;

}  // namespace tmbpy::blas
