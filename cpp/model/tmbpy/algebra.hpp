// Matrix products and inverses. Large dense ones are block operators; the rest are recorded as scalars, which keeps
// their sparsity and lets many small ones share a kernel.
#pragma once

#include "math/dense.hpp"
#include "tmbpy/calls.hpp"
#include "tmbpy/containers.hpp"

namespace tmbpy::model {

template <class T>
bool is_dense(const T* values, Eigen::Index count) {
  return std::count_if(values, values + count, is_structural_zero<T>) < 0.7 * static_cast<double>(count);
}

template <class T>
bool multiply_as_block(const T* left, const T* right, int rows, int inner, int cols, T* product) {
  const Span<const T> first{right, Eigen::Index{inner} * cols}, second{left, Eigen::Index{rows} * inner};
  const Span<T> results{product, Eigen::Index{rows} * cols};
  const bool large = inner >= 5 && rows >= 5 && static_cast<double>(second.size) * cols >= 2000;
  if (!large || !is_dense(left, second.size) || !is_dense(right, first.size)) return false;
  if constexpr (std::is_same_v<T, Taped>) {
    if (std::none_of(second.begin(), second.end(), [](const T& x) { return is_variable(x); })) {
      std::vector<double> data(second.size);
      std::transform(second.begin(), second.end(), data.begin(), [](const T& x) { return peek(x); });
      return call_block({abi::Block::Kind::data_product, rows, inner, cols, data.data()}, first, {}, results);
    }
  }
  return call_block({abi::Block::Kind::product, rows, inner, cols}, first, second, results);
}

template <class T>
void multiply(const matrix<T>& left, const T* right, Extent shape, T* product) {
  if (left.cols() != shape.rows) fail_sizes("the matrix product", extent(left), shape);
  if (!multiply_as_block(left.data(), right, int(left.rows()), int(shape.rows), int(shape.cols), product))
    dense::multiply(left.data(), right, left.rows(), shape.rows, shape.cols, product, is_structural_zero<T>);
}

template <class T>
void require_square(const char* what, const T& a) {
  if (a.rows() != a.cols())
    fail(std::string(what) + " needs a square matrix, but has one of " + std::to_string(a.rows()) + " x " +
         std::to_string(a.cols()));
}

template <class T>
bool inverts_as_block(const matrix<T>& a) {
  return a.rows() > 16 && is_dense(a.data(), a.size());
}

enum class Symmetry { none, positive_definite };

template <class T>
dense::Determinant<T> invert(matrix<T>& a, Symmetry symmetry) {
  require_square("an inverse or a determinant", a);
  using Kind = abi::Block::Kind;
  if (inverts_as_block(a)) {
    std::vector<T> results(a.size() + 2);
    const abi::Block block{symmetry == Symmetry::none ? Kind::inverse : Kind::positive_definite_inverse, int(a.rows())};
    if (call_block(block, Span<const T>{a.data(), a.size()}, {}, {results.data(), a.size() + 2})) {
      std::copy_n(results.begin(), a.size(), a.data());
      return {results[a.size()], results.back()};
    }
  }
  return symmetry == Symmetry::none ? dense::invert(a.data(), a.rows())
                                    : dense::invert_positive_definite(a.data(), a.rows());
}

// Column-major or not, as Eigen's product kernels get their operands.
template <class T>
matrix<T> gathered(const T* first, Eigen::Index rows, Eigen::Index cols, Eigen::Index stride, int order) {
  matrix<T> copy(rows, cols);
  for (Eigen::Index j = 0; j < cols; j++)
    for (Eigen::Index i = 0; i < rows; i++)
      copy(i, j) = first[order == Eigen::RowMajor ? i * stride + j : i + j * stride];
  return copy;
}

}  // namespace tmbpy::model

namespace tmbutils {

template <class Type, class Expression>
vector<Type> operator*(const matrix<Type>& left, const Eigen::ArrayBase<Expression>& expression) {
  const vector<Type>& right = expression.derived();
  vector<Type> product(left.rows());
  tmbpy::model::multiply(left, right.data(), tmbpy::model::extent(right), product.data());
  return product;
}

template <class Type>
matrix<Type> operator*(const matrix<Type>& left, const matrix<Type>& right) {
  matrix<Type> product(left.rows(), right.cols());
  tmbpy::model::multiply(left, right.data(), tmbpy::model::extent(right), product.data());
  return product;
}

}  // namespace tmbutils

// Eigen's own expressions come here too. Its blocked product would break up the sums and is slow to compile, and its
// pivoting would branch on parameters.
namespace Eigen::internal {

#define TMBPY_MATRIX_PRODUCT(T)                                                                                    \
  template <class Size, int LeftOrder, bool LeftConjugate, int RightOrder, bool RightConjugate, int Step>          \
  struct general_matrix_matrix_product<Size, T, LeftOrder, LeftConjugate, T, RightOrder, RightConjugate, ColMajor, \
                                       Step> {                                                                     \
    using Traits = gebp_traits<T, T>;                                                                              \
    static void run(Size rows, Size cols, Size inner, const T* left, Size left_stride, const T* right,             \
                    Size right_stride, T* total, Size step, Size stride, T factor, level3_blocking<T, T>&,         \
                    GemmParallelInfo<Size>* = nullptr) {                                                           \
      const matrix<T> product = tmbpy::model::gathered(left, rows, inner, left_stride, LeftOrder) *                \
                                tmbpy::model::gathered(right, inner, cols, right_stride, RightOrder);              \
      for (Size j = 0; j < cols; j++)                                                                              \
        for (Size i = 0; i < rows; i++) total[i * step + j * stride] += factor * product(i, j);                    \
    }                                                                                                              \
  };
TMBPY_MATRIX_PRODUCT(double)
TMBPY_MATRIX_PRODUCT(tmbpy::model::Taped)
#undef TMBPY_MATRIX_PRODUCT

template <class Argument, class Result>
struct compute_inverse<Argument, Result, Dynamic> {
  static void run(const Argument& a, Result& result) {
    if constexpr (tmbpy::model::is_scalar<typename Argument::Scalar>) {
      matrix<typename Argument::Scalar> inverse(a);
      tmbpy::model::invert(inverse, tmbpy::model::Symmetry::none);
      result = inverse;
    } else {
      result = a.partialPivLu().inverse();
    }
  }
};

template <class Argument>
struct determinant_impl<Argument, Dynamic> {
  static typename traits<Argument>::Scalar run(const Argument& a) {
    if constexpr (tmbpy::model::is_scalar<typename Argument::Scalar>) {
      matrix<typename Argument::Scalar> inverse(a);
      return tmbpy::model::invert(inverse, tmbpy::model::Symmetry::none).value;
    } else {
      return a.partialPivLu().determinant();
    }
  }
};

}  // namespace Eigen::internal
