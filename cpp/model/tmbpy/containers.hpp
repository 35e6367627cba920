// vector<Type> and matrix<Type>: Eigen's array and matrix, with checked indices and implicit conversions.
#pragma once

#include <vector>

#include "tmbpy/checks.hpp"
#include "tmbpy/scalar.hpp"

namespace tmbpy::model {

// Eigen checks slices too, but cannot say which index and which size were at fault.
template <class Base>
struct Checked : Base {
  using Base::Base;
  using Index = Eigen::Index;
  using value_type = typename Base::Scalar;

  value_type& operator()(Index i) { return this->data()[offset(i)]; }
  const value_type& operator()(Index i) const { return this->data()[offset(i)]; }
  value_type& operator[](Index i) { return (*this)(i); }
  const value_type& operator[](Index i) const { return (*this)(i); }
  value_type& operator()(Index i, Index j) { return this->data()[offset(i, j)]; }
  const value_type& operator()(Index i, Index j) const { return this->data()[offset(i, j)]; }

  template <class... Indices>
  value_type& coeffRef(Indices... at) {
    return (*this)(at...);
  }
  template <class... Indices>
  const value_type& coeff(Indices... at) const {
    return (*this)(at...);
  }

  // New numbers are zero, where Eigen would leave what the memory held.
  template <class... Extents>
  void resize(Extents... extents) {
    [[maybe_unused]] const Index before = this->size();
    Base::resize(static_cast<Index>(extents)...);
    if constexpr (std::is_arithmetic_v<value_type>) {
      if (this->size() != before) std::fill_n(this->data(), this->size(), value_type());
    }
  }

  auto row(Index i) { return Base::row(checked_row(i)); }
  auto row(Index i) const { return Base::row(checked_row(i)); }
  auto col(Index j) { return Base::col(checked_column(j)); }
  auto col(Index j) const { return Base::col(checked_column(j)); }

 private:
  Index checked_row(Index i) const { return check_index("row", i, this->rows()), i; }
  Index checked_column(Index j) const { return check_index("column", j, this->cols()), j; }
  Index offset(Index i) const { return check_index("index", i, this->size()), i; }
  Index offset(Index i, Index j) const { return checked_row(i) + this->rows() * checked_column(j); }
};

}  // namespace tmbpy::model

namespace tmbutils {

// `*` is elementwise.
template <class Type>
struct vector : tmbpy::model::Checked<Eigen::Array<Type, Eigen::Dynamic, 1>> {
  using Base = Eigen::Array<Type, Eigen::Dynamic, 1>;
  using Index = Eigen::Index;

  vector() = default;
  explicit vector(Index size) { this->resize(size); }
  vector(const std::vector<Type>& values) : vector(static_cast<Index>(values.size())) {
    std::copy(values.begin(), values.end(), this->data());
  }
  template <class Expression>
  vector(const Eigen::EigenBase<Expression>& values) {
    Base::operator=(values.derived());
  }
  template <class Expression>
  vector& operator=(const Eigen::EigenBase<Expression>& values) {
    const vector result(values);  // since the expression may read this one
    return *this = result;
  }
  vector& operator=(const Type& value) {
    this->fill(value);
    return *this;
  }

  using tmbpy::model::Checked<Base>::operator();
  vector operator()(const vector<int>& indices) const {
    vector picked(indices.size());
    for (Index i = 0; i < indices.size(); i++) picked(i) = (*this)(indices(i));
    return picked;
  }

  auto segment(Index start, Index count) { return Base::segment(checked(start, count), count); }
  auto segment(Index start, Index count) const { return Base::segment(checked(start, count), count); }
  auto head(Index count) { return segment(0, count); }
  auto head(Index count) const { return segment(0, count); }
  auto tail(Index count) { return segment(this->size() - count, count); }
  auto tail(Index count) const { return segment(this->size() - count, count); }

 private:
  Index checked(Index start, Index count) const {
    return tmbpy::model::check_range("segment", start, count, this->size()), start;
  }
};

// `*` is the matrix product.
template <class Type>
struct matrix : tmbpy::model::Checked<Eigen::Matrix<Type, Eigen::Dynamic, Eigen::Dynamic>> {
  using Base = Eigen::Matrix<Type, Eigen::Dynamic, Eigen::Dynamic>;
  using Index = Eigen::Index;

  matrix() = default;
  matrix(Index rows, Index cols) { this->resize(rows, cols); }
  template <class Expression>
  matrix(const Eigen::EigenBase<Expression>& values) {
    Base::operator=(values.derived());
  }
  template <class Expression>
  matrix& operator=(const Eigen::EigenBase<Expression>& values) {
    const matrix result(values);  // since the expression may read this one
    return *this = result;
  }

  vector<Type> vec() const {
    vector<Type> flat(this->size());
    std::copy_n(this->data(), this->size(), flat.data());
    return flat;
  }
};

}  // namespace tmbutils

namespace tmbpy::model {

// Each entry is recorded as one plain sum, which Eigen's blocked product would break up.
template <class Type>
void multiply(const tmbutils::matrix<Type>& left, const Type* right, Extent shape, Type* product) {
  if (left.cols() != shape.rows) fail_sizes("the matrix product", extent(left), shape);
  for (Eigen::Index j = 0; j < shape.cols; j++)
    for (Eigen::Index i = 0; i < left.rows(); i++) {
      Type total(0);
      for (Eigen::Index k = 0; k < shape.rows; k++) total += left(i, k) * right[k + j * shape.rows];
      product[i + j * left.rows()] = total;
    }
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

using tmbutils::matrix;
using tmbutils::vector;
