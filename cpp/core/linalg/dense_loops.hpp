// The loops on which all dense algebra is built. They exist once for each instruction set.
#pragma once

#include <cstddef>

namespace tmbpy::blas {

using Index = std::ptrdiff_t;

template <class Number>
struct Strided {
  Number* data;
  Index rows, columns, row_step, column_step;
};

// c = alpha a diag(weights) b + beta c. The columns of c are contiguous.
struct Product {
  double alpha;
  Strided<const double> a;
  const double* weights;  // or none
  Strided<const double> b;
  double beta;
  Strided<double> c;
  bool lower_only;
};

// Contiguous columns. Each step from one to the next is shorter than the last by `taper`, as in a packed triangle.
struct Columns {
  const double* data;
  Index rows, count, step, taper = 0;
};

// The room that a product needs for a block of a, in doubles, aligned to 64 bytes.
constexpr Index product_buffer_size = 192 * 256;

struct Loops {
  void (*multiply)(const Product&, double* buffer);
  // y = alpha a x + beta y with y contiguous, and y = alpha a' x + beta y with x contiguous.
  void (*combine)(double alpha, const Columns& a, const double* x, Index x_step, double beta, double* y);
  void (*project)(double alpha, const Columns& a, const double* x, double beta, double* y, Index y_step);
};

}  // namespace tmbpy::blas
