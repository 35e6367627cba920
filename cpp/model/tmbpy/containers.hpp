// vector<Type> and matrix<Type>: Eigen's array and matrix, with checked indices and implicit conversions.
#pragma once

#include <vector>

#include "tmbpy/checks.hpp"
#include "tmbpy/cppad_names.hpp"

// A namespace of its own, or a call of a template's function on a vector would find ours of the same name too.
namespace tmbpy::checked {

using model::check_index, model::fail;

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
    Base::resize(checked_size(static_cast<Index>(extents))...);
    if constexpr (std::is_arithmetic_v<value_type>) {
      if (this->size() != before) std::fill_n(this->data(), this->size(), value_type());
    }
  }

  auto row(Index i) { return Base::row(checked_row(i)); }
  auto row(Index i) const { return Base::row(checked_row(i)); }
  auto col(Index j) { return Base::col(checked_column(j)); }
  auto col(Index j) const { return Base::col(checked_column(j)); }

 private:
  static Index checked_size(Index size) {
    if (size < 0) fail("a size is negative: " + std::to_string(size));
    return size;
  }
  Index checked_row(Index i) const { return check_index("row", i, this->rows()), i; }
  Index checked_column(Index j) const { return check_index("column", j, this->cols()), j; }
  Index offset(Index i) const { return check_index("index", i, this->size()), i; }
  Index offset(Index i, Index j) const { return checked_row(i) + this->rows() * checked_column(j); }
};

}  // namespace tmbpy::checked

namespace tmbpy::model {

template <class Target, class Source>
void assign(Target& target, const Source& source) {
  if constexpr (std::is_base_of_v<Eigen::DenseBase<Source>, Source>) {
    target = source.template cast<typename Target::Scalar>();
  } else {
    target = source;
  }
}

}  // namespace tmbpy::model

namespace tmbutils {

// `*` is elementwise.
template <class Type>
struct vector : tmbpy::checked::Checked<Eigen::Array<Type, Eigen::Dynamic, 1>> {
  using Base = Eigen::Array<Type, Eigen::Dynamic, 1>;
  using Index = Eigen::Index;

  vector() = default;
  explicit vector(Index size) { this->resize(size); }
  // As in `vector<Type> x = y.size()`.
  template <class Size, class = std::enable_if_t<std::is_integral_v<Size>>>
  vector(Size size) {
    this->resize(size);
  }
  vector(Index rows, Index cols) { this->resize(rows, cols); }
  vector(const std::vector<Type>& values) : vector(static_cast<Index>(values.size())) {
    std::copy(values.begin(), values.end(), this->data());
  }
  template <class Other>
  vector(const CppAD::vector<Other>& values) : vector(static_cast<Index>(values.size())) {
    std::copy_n(values.data(), values.size(), this->data());
  }
  template <class Expression>
  vector(const Eigen::EigenBase<Expression>& values) {
    tmbpy::model::assign<Base>(*this, values.derived());
  }
  template <class Expression>
  vector& operator=(const Eigen::EigenBase<Expression>& values) {
    return *this = vector(values);  // a copy, since the expression may read this one
  }
  template <class Value, class = std::enable_if_t<std::is_same_v<Value, Type> || std::is_arithmetic_v<Value>>>
  vector& operator=(const Value& value) {
    this->fill(Type(value));
    return *this;
  }

  operator std::vector<Type>() const { return {this->data(), this->data() + this->size()}; }
  template <class Other>
  operator CppAD::vector<Other>() const {
    CppAD::vector<Other> values(static_cast<std::size_t>(this->size()));
    std::copy_n(this->data(), this->size(), values.data());
    return values;
  }
  vector vec() const { return *this; }

  using tmbpy::checked::Checked<Base>::operator();
  vector operator()(const vector<int>& indices) const {
    vector picked(indices.size());
    for (Index i = 0; i < indices.size(); i++) picked(i) = (*this)(indices(i));
    return picked;
  }

#define TMBPY_SLICES(qualifier)                                                                            \
  auto segment(Index start, Index count) qualifier { return Base::segment(checked(start, count), count); } \
  auto head(Index count) qualifier { return segment(0, count); }                                           \
  auto tail(Index count) qualifier { return segment(this->size() - count, count); }                        \
  template <int Count>                                                                                     \
  auto segment(Index start) qualifier {                                                                    \
    return segment(start, Count);                                                                          \
  }                                                                                                        \
  template <int Count>                                                                                     \
  auto head() qualifier {                                                                                  \
    return head(Count);                                                                                    \
  }                                                                                                        \
  template <int Count>                                                                                     \
  auto tail() qualifier {                                                                                  \
    return tail(Count);                                                                                    \
  }
  TMBPY_SLICES(&)
  TMBPY_SLICES(const&)
#undef TMBPY_SLICES

 private:
  Index checked(Index start, Index count) const {
    return tmbpy::model::check_range("segment", start, count, this->size()), start;
  }
};

// `*` is the matrix product.
template <class Type>
struct matrix : tmbpy::checked::Checked<Eigen::Matrix<Type, Eigen::Dynamic, Eigen::Dynamic>> {
  using Base = Eigen::Matrix<Type, Eigen::Dynamic, Eigen::Dynamic>;
  using Index = Eigen::Index;

  matrix() = default;
  matrix(Index rows, Index cols) { this->resize(rows, cols); }
  template <class Expression>
  matrix(const Eigen::EigenBase<Expression>& values) {
    tmbpy::model::assign<Base>(*this, values.derived());
  }
  template <class Expression>
  matrix& operator=(const Eigen::EigenBase<Expression>& values) {
    return *this = matrix(values);  // a copy, since the expression may read this one
  }

  // Eigen's selections of rows and columns by lists of indices.
  using tmbpy::checked::Checked<Base>::operator();
#define TMBPY_SELECTION(qualifier)                                                                                \
  template <class Rows, class Cols,                                                                               \
            class = std::enable_if_t<!std::is_convertible_v<Rows, Index> || !std::is_convertible_v<Cols, Index>>> \
  auto operator()(const Rows& rows, const Cols& cols) qualifier {                                                 \
    return Base::operator()(rows, cols);                                                                          \
  }
  TMBPY_SELECTION()
  TMBPY_SELECTION(const)
#undef TMBPY_SELECTION

  vector<Type> vec() const {
    vector<Type> flat(this->size());
    std::copy_n(this->data(), this->size(), flat.data());
    return flat;
  }
};

}  // namespace tmbutils

using tmbutils::matrix;
using tmbutils::vector;
