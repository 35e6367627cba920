// Eigen's sparse matrices, with what TMB adds to them.
#pragma once

#include "tmbpy/matrix_functions.hpp"

namespace tmbpy::model {

template <class Type>
struct Entry {
  int row, column;
  Type value;
};

template <class Type>
std::vector<Entry<Type>> entries_of(const Eigen::SparseMatrix<Type>& a) {
  std::vector<Entry<Type>> entries;
  entries.reserve(a.nonZeros());
  for (int j = 0; j < a.cols(); j++)
    for (typename Eigen::SparseMatrix<Type>::InnerIterator entry(a, j); entry; ++entry)
      entries.push_back({entry.index(), j, entry.value()});
  return entries;
}

template <class Type>
std::vector<Entry<Type>> entries_of(const matrix<Type>& a) {
  std::vector<Entry<Type>> entries;
  for (int j = 0; j < a.cols(); j++)
    for (int i = 0; i < a.rows(); i++)
      if (!is_structural_zero(a(i, j))) entries.push_back({i, j, a(i, j)});
  return entries;
}

// The entries are in column-major order.
template <class Type>
Eigen::SparseMatrix<Type> sparse_from(Extent shape, const std::vector<Entry<Type>>& entries) {
  Eigen::SparseMatrix<Type> a(shape.rows, shape.cols);
  a.resizeNonZeros(static_cast<Eigen::Index>(entries.size()));
  for (std::size_t k = 0; k < entries.size(); k++) {
    a.outerIndexPtr()[entries[k].column + 1]++;
    a.innerIndexPtr()[k] = entries[k].row;
    a.valuePtr()[k] = entries[k].value;
  }
  for (Eigen::Index j = 0; j < shape.cols; j++) a.outerIndexPtr()[j + 1] += a.outerIndexPtr()[j];
  return a;
}

template <class Type>
matrix<Type> dense_from(Eigen::Index size, const std::vector<Entry<Type>>& entries) {
  matrix<Type> a(size, size);
  for (const auto& [row, column, value] : entries) a(row, column) = value;
  return a;
}

// Calls a block operator on the lower triangle of a symmetric matrix.
template <class Type>
bool call_sparse_block(abi::Block block, const std::vector<Entry<Type>>& entries, Span<const Type> second,
                       Span<Type> results) {
  std::vector<int> places;
  std::vector<Type> values;
  for (const auto& [row, column, value] : entries) {
    if (row < column) continue;
    places.insert(places.end(), {row, column});
    values.push_back(value);
  }
  block.inner = static_cast<int>(values.size());
  block.entries = places.data();
  return call_block(block, Span<const Type>{values.data(), block.inner}, second, results);
}

// Of a positive definite matrix; NaN for any other.
template <class Type>
Type log_determinant(Eigen::Index size, const std::vector<Entry<Type>>& entries) {
  Type result(0);
  if (size > 4 &&
      call_sparse_block<Type>({abi::Block::Kind::sparse_log_determinant, int(size)}, entries, {}, {&result, 1}))
    return result;
  return dense::cholesky(dense_from(size, entries).data(), size);
}

}  // namespace tmbpy::model

// More specialised than Eigen's own product, which does not take arrays.
template <class Type>
vector<Type> operator*(const Eigen::SparseMatrix<Type>& left, const vector<Type>& right) {
  using tmbpy::model::extent;
  if (left.cols() != right.size()) tmbpy::model::fail_sizes("the matrix product", extent(left), extent(right));
  vector<Type> product(left.rows());
  for (const auto& [row, column, value] : tmbpy::model::entries_of(left)) product(row) += value * right(column);
  return product;
}

namespace tmbutils {

using ::operator*;

template <class Type>
Eigen::SparseMatrix<Type> asSparseMatrix(const matrix<Type>& a) {
  return tmbpy::model::sparse_from(tmbpy::model::extent(a), tmbpy::model::entries_of(a));
}

template <class Type>
Eigen::SparseVector<Type> asSparseVector(const vector<Type>& x) {
  return asSparseMatrix(matrix<Type>(x));
}

template <class Type>
Eigen::SparseMatrix<Type> kronecker(const Eigen::SparseMatrix<Type>& a, const Eigen::SparseMatrix<Type>& b) {
  using Column = typename Eigen::SparseMatrix<Type>::InnerIterator;
  std::vector<tmbpy::model::Entry<Type>> entries;
  for (int j = 0; j < a.cols() * b.cols(); j++)
    for (Column outer(a, j / b.cols()); outer; ++outer)
      for (Column inner(b, j % b.cols()); inner; ++inner)
        entries.push_back({outer.index() * int(b.rows()) + inner.index(), j, outer.value() * inner.value()});
  return tmbpy::model::sparse_from({a.rows() * b.rows(), a.cols() * b.cols()}, entries);
}

template <class Type>
matrix<Type> invertSparseMatrix(const Eigen::SparseMatrix<Type>& a) {
  return atomic::matinv(matrix<Type>(a));
}

}  // namespace tmbutils

namespace newton {

template <class Type>
Type log_determinant(const Eigen::SparseMatrix<Type>& a) {
  tmbpy::model::require_square("log_determinant", a);
  return tmbpy::model::log_determinant(a.rows(), tmbpy::model::entries_of(a));
}

// In TMB a hint about the Hessian's structure, which changes no value.
template <class Type>
Type Tag(const Type& x) {
  return x;
}

}  // namespace newton

// Calling these gives x' exp(A).
namespace sparse_matrix_exponential {

template <class Type>
struct config {
  bool normalize = false, trace = true, warn = true;
  int Nmax = 100;
};

template <class Type>
class expm_series {
 public:
  expm_series() = default;
  expm_series(const Eigen::SparseMatrix<Type>& a, const Type& terms, config<Type> settings = {})
      : transposed_(a.transpose()), terms_(std::min(CppAD::Integer(terms), settings.Nmax)) {}

  void update(const Eigen::SparseMatrix<Type>& a) { transposed_ = a.transpose(); }

  vector<Type> operator()(vector<Type> term) const {
    vector<Type> total = term;
    for (int k = 1; k < terms_; k++) total += term = transposed_ * term / Type(k);
    return total;
  }

 private:
  Eigen::SparseMatrix<Type> transposed_;
  int terms_ = 0;
};

// By uniformisation, at a rate that leaves the generator's room to grow. It sums to rounding, whatever Nmax says.
template <class Type>
class expm_generator {
 public:
  expm_generator(Eigen::SparseMatrix<Type> generator, config<Type> settings = {}) : normalize_(settings.normalize) {
    using namespace tmbpy::model;
    const Type fastest = -vector<Type>(generator.diagonal()).minCoeff();
    const double rate = 1 + 2 * peek(fastest);
    if (rate > 1e7) fail("expm_generator takes rates up to 5e6, but has one of " + std::to_string(peek(fastest)));
    record_again_unless(Type(rate) < fastest);
    steps_ = 1 + static_cast<int>(rate < 1e7 ? rate / 300 : 0);  // so that exp(rate) cannot overflow
    rate_ = rate / steps_;
    generator /= Type(steps_);
    for (Eigen::Index i = 0; i < generator.rows(); i++) generator.coeffRef(i, i) += rate_;
    config<Type> whole;
    whole.Nmax = rate_ < 1e3 ? static_cast<int>(rate_ + 9 * std::sqrt(rate_) + 14) : 2;
    series_ = expm_series<Type>(generator, Type(whole.Nmax), whole);
  }

  vector<Type> operator()(vector<Type> x) const {
    for (int step = 0; step < steps_; step++) x = series_(x) * Type(std::exp(-rate_));
    return normalize_ ? vector<Type>(x / x.sum()) : x;
  }

 private:
  expm_series<Type> series_;
  double rate_;
  int steps_;
  bool normalize_;
};

}  // namespace sparse_matrix_exponential
