// TMB's functions of whole matrices.
#pragma once

#include "tmbpy/algebra.hpp"

namespace tmbpy::model {

template <class Type>
Type sum_of_squares(const matrix<Type>& a) {
  Type total(0);
  for (Eigen::Index i = 0; i < a.size(); i++) total += a(i) * a(i);
  return total;
}

template <class Type>
void add_scaled(matrix<Type>& total, double factor, const matrix<Type>& term) {
  for (Eigen::Index i = 0; i < total.size(); i++) total(i) += factor * term(i);
}

template <class Type>
matrix<Type> identity(Eigen::Index n) {
  matrix<Type> unit(n, n);
  for (Eigen::Index i = 0; i < n; i++) unit(i, i) = Type(1);
  return unit;
}

template <class Type>
matrix<Type> square_from(const CppAD::vector<Type>& flat) {
  const auto n = static_cast<Eigen::Index>(std::lround(std::sqrt(flat.size())));
  return gathered(flat.data(), n, n, n, Eigen::ColMajor);
}

}  // namespace tmbpy::model

namespace atomic {

template <class Type>
CppAD::vector<Type> mat2vec(const matrix<Type>& a) {
  return a.vec();
}

template <class Type>
matrix<Type> vec2mat(const CppAD::vector<Type>& flat, int rows, int cols, int offset = 0) {
  tmbpy::model::check_range("matrix", offset, Eigen::Index{rows} * cols, static_cast<Eigen::Index>(flat.size()));
  return tmbpy::model::gathered(flat.data() + offset, rows, cols, rows, Eigen::ColMajor);
}

template <class Type>
matrix<Type> matmul(const matrix<Type>& left, const matrix<Type>& right) {
  return left * right;
}

template <class Type>
matrix<Type> matinv(matrix<Type> a) {
  tmbpy::model::invert(a, tmbpy::model::Symmetry::none);
  return a;
}

template <class Type>
matrix<Type> matinvpd(matrix<Type> a, Type& log_determinant) {
  log_determinant = tmbpy::model::invert(a, tmbpy::model::Symmetry::positive_definite).log_abs;
  return a;
}

// Of the determinant's absolute value.
template <class Type>
Type logdet(matrix<Type> a) {
  return tmbpy::model::invert(a, tmbpy::model::Symmetry::none).log_abs;
}

template <class Type>
CppAD::vector<Type> matinv(const CppAD::vector<Type>& flat) {
  return mat2vec(matinv(tmbpy::model::square_from(flat)));
}

template <class Type>
CppAD::vector<Type> logdet(const CppAD::vector<Type>& flat) {
  return {logdet(tmbpy::model::square_from(flat))};
}

// The log determinant, and then the inverse.
template <class Type>
CppAD::vector<Type> invpd(const CppAD::vector<Type>& flat) {
  CppAD::vector<Type> results(1 + flat.size());
  const matrix<Type> inverse = matinvpd(tmbpy::model::square_from(flat), results[0]);
  std::copy_n(inverse.data(), inverse.size(), results.data() + 1);
  return results;
}

// Scaling and squaring, around a Taylor polynomial of degree 16 that is exact to rounding up to a norm of 0.7.
// The scaling leaves the norm room to grow, since another number of squarings needs another recording.
template <class Type>
matrix<Type> expm(const matrix<Type>& a) {
  using namespace tmbpy::model;
  require_square("expm", a);
  const Type size = sum_of_squares(a);
  const double room = std::is_same_v<Type, double> ? 1 : 8, norm = std::sqrt(peek(size));
  const int squarings = norm < 1e15 ? static_cast<int>(std::ceil(std::log2(std::max(norm, 1.0) * room / 0.7))) : 0;
  const double reach = std::pow(std::ldexp(0.7, squarings), 2);
  if (!(norm < 1e15)) {
    record_again_unless(size < Type(1e30));
    return matrix<Type>::Constant(a.rows(), a.cols(), Type(NAN));
  }
  record_again_unless(Type(reach) < size);
  if (squarings > 10) record_again_unless(Type(1e-6 * reach) < size);

  matrix<Type> powers[5] = {identity<Type>(a.rows()), matrix<Type>(a.rows(), a.cols())};
  add_scaled(powers[1], std::ldexp(1, -squarings), a);
  for (int k = 2; k <= 4; k++) powers[k] = powers[k - 1] * powers[1];
  matrix<Type> total(a.rows(), a.cols());
  add_scaled(total, 1 / std::tgamma(17), powers[4]);
  for (int degree = 15; degree >= 0; degree--) {
    add_scaled(total, 1 / std::tgamma(degree + 1), powers[degree % 4]);
    if (degree % 4 == 0 && degree > 0) total = total * powers[4];
  }
  for (int k = 0; k < squarings; k++) total = total * total;
  return total;
}

// The iteration of Denman and Beavers. It goes on after the value has converged, for the derivatives to follow.
template <class Type>
matrix<Type> sqrtm(const matrix<Type>& a) {
  using namespace tmbpy::model;
  matrix<Type> root = a, inverse_root = identity<Type>(a.rows());
  for (int iteration = 0, converged = 0; iteration < 100 && converged < 5; iteration++) {
    const matrix<Type> step = (matinv(inverse_root) - root) / Type(2);
    inverse_root = (inverse_root + matinv(root)) / Type(2);
    root += step;
    const Type change = sum_of_squares(step) / sum_of_squares(root);
    converged += !(peek(change) > 1e-12);
    if (converged == 4) record_again_unless(Type(1e-12) < change);
    if (iteration == 99 && converged == 0) root.setConstant(Type(NAN));
  }
  return root;
}

// Of a symmetric matrix that is not singular.
template <class Type>
matrix<Type> absm(const matrix<Type>& a) {
  return sqrtm(a * a);
}

// The kernel is laid on each position where it fits whole, without being flipped.
template <class Type>
matrix<Type> convol2d(const matrix<Type>& x, const matrix<Type>& kernel) {
  matrix<Type> y(x.rows() - kernel.rows() + 1, x.cols() - kernel.cols() + 1);
  for (Eigen::Index j = 0; j < y.cols(); j++)
    for (Eigen::Index i = 0; i < y.rows(); i++)
      y(i, j) = x.block(i, j, kernel.rows(), kernel.cols()).cwiseProduct(kernel).sum();
  return y;
}

}  // namespace atomic

using atomic::expm;

namespace tmbutils {

template <class Left, class Right>
matrix<typename Left::Scalar> kronecker(const Eigen::MatrixBase<Left>& left, const Eigen::MatrixBase<Right>& right) {
  const matrix<typename Left::Scalar> a = left, b = right;
  matrix<typename Left::Scalar> product(a.rows() * b.rows(), a.cols() * b.cols());
  for (Eigen::Index j = 0; j < product.cols(); j++)
    for (Eigen::Index i = 0; i < product.rows(); i++)
      product(i, j) = a(i / b.rows(), j / b.cols()) * b(i % b.rows(), j % b.cols());
  return product;
}

// The V with V = A V A' + I.
template <class Type>
matrix<Type> discrLyap(const matrix<Type>& a) {
  using tmbpy::model::identity;
  const vector<Type> flat =
      atomic::matinv<Type>(identity<Type>(a.size()) - kronecker(a, a)) * identity<Type>(a.rows()).vec();
  return tmbpy::model::gathered(flat.data(), a.rows(), a.rows(), a.rows(), Eigen::ColMajor);
}

// Calling it gives exp(t A).
template <class Type, int Size>
struct matexp {
  using Square = Eigen::Matrix<Type, Size, Size>;

  matexp() = default;
  matexp(const Square& a) : generator(a) {}
  Square operator()(const Type& t) const { return atomic::expm(matrix<Type>(generator * t)); }

  Square generator;
};

}  // namespace tmbutils
