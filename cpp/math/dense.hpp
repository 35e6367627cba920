// Dense algebra on any scalar, by steps that do not depend on the values, so that it can be recorded.
// Matrices are column-major. A constant zero drops out of a recording, so their sparsity is kept.
#pragma once

#include <cstddef>
#include <vector>

#include "math/number.hpp"

namespace tmbpy::dense {

using Index = std::ptrdiff_t;

// Each entry is one plain sum, over the entries of `right` that are not known to be zero.
template <class T, class IsZero>
void multiply(const T* left, const T* right, Index rows, Index inner, Index cols, T* product, IsZero is_zero) {
  std::vector<Index> terms;
  for (Index j = 0; j < cols; j++) {
    terms.clear();
    for (Index k = 0; k < inner; k++)
      if (!is_zero(right[k + j * inner])) terms.push_back(k);
    for (Index i = 0; i < rows; i++) {
      T total(0);
      for (const Index k : terms) total += left[i + k * rows] * right[k + j * inner];
      product[i + j * rows] = total;
    }
  }
}

template <class T>
T dot(const T* a, const T* b, Index count) {
  T total(0);
  for (Index k = 0; k < count; k++) total += a[k] * b[k];
  return total;
}

// Turns `a` into its lower factor, and returns its log determinant. A pivot that is not positive gives NaN.
template <class T>
T cholesky(T* a, Index n) {
  using std::log, std::sqrt;
  T log_determinant(0);
  for (Index j = 0; j < n; j++) {
    for (Index i = 0; i < j; i++) a[i + j * n] = T(0);
    for (Index k = 0; k < j; k++)
      for (Index i = j; i < n; i++) a[i + j * n] -= a[i + k * n] * a[j + k * n];
    log_determinant += log(a[j + j * n]);
    a[j + j * n] = sqrt(a[j + j * n]);
    for (Index i = j + 1; i < n; i++) a[i + j * n] /= a[j + j * n];
  }
  return log_determinant;
}

template <class T>
void solve_lower(const T* lower, Index n, T* x) {
  for (Index k = 0; k < n; k++) {
    x[k] /= lower[k + k * n];
    for (Index i = k + 1; i < n; i++) x[i] -= lower[i + k * n] * x[k];
  }
}

template <class T>
struct Determinant {
  T log_abs, value;
};

// Reads the lower triangle.
template <class T>
Determinant<T> invert_positive_definite(T* a, Index n) {
  using std::exp;
  const T log_determinant = cholesky(a, n);
  std::vector<T> root(n * n, T(0));
  for (Index j = 0; j < n; j++) {
    root[j + j * n] = T(1);
    solve_lower(a, n, &root[j * n]);
  }
  for (Index j = 0; j < n; j++)
    for (Index i = j; i < n; i++) {
      a[i + j * n] = dot(&root[i + i * n], &root[i + j * n], n - i);
      a[j + i * n] = a[i + j * n];
    }
  return {log_determinant, exp(log_determinant)};
}

// By Householder reflections, which are stable without pivoting.
template <class T>
Determinant<T> invert(T* a, Index n) {
  using std::abs, std::log, std::sqrt;
  std::vector<T> both(a, a + n * n);  // beside the identity
  both.resize(2 * n * n, T(0));
  for (Index j = 0; j < n; j++) both[j + (n + j) * n] = T(1);

  Determinant<T> determinant{T(0), T(1)};
  for (Index k = 0; k < n; k++) {
    T *column = &both[k + k * n], pivot = column[0];
    if (const Index length = n - k; length > 1) {
      pivot = (1.0 - 2.0 * apply(Op::less, column[0], T(0))) * sqrt(dot(column, column, length));
      column[0] += pivot;
      const T scale = 1.0 / (pivot * column[0]);
      for (Index j = k + 1; j < 2 * n; j++) {
        const T share = apply(Op::mulz, dot(column, &both[k + j * n], length), scale);
        for (Index i = 0; i < length; i++) both[k + i + j * n] -= share * column[i];
      }
      column[0] = -pivot;
    }
    determinant = {determinant.log_abs + log(abs(pivot)), determinant.value * pivot};
  }
  for (Index j = 0; j < n; j++)
    for (Index i = n; i-- > 0;) {
      T rest = both[i + (n + j) * n];
      for (Index k = i + 1; k < n; k++) rest -= both[i + k * n] * a[k + j * n];
      a[i + j * n] = rest / both[i + i * n];
    }
  return determinant;
}

}  // namespace tmbpy::dense
