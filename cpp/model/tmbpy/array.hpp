// array<Type>: any number of dimensions over a flat column, which is all that Eigen's own methods see.
#pragma once

#include <new>
#include <numeric>

#include "tmbpy/containers.hpp"

namespace tmbutils {

// A copy owns its elements. A slice, or an array made from a pointer, is a view of another's.
template <class Type>
struct array : Eigen::Map<Eigen::Array<Type, Eigen::Dynamic, 1>> {
  using Base = Eigen::Array<Type, Eigen::Dynamic, 1>;
  using MapBase = Eigen::Map<Base>;
  using Index = Eigen::Index;
  using value_type = Type;

  vector<int> dim;

  array() : MapBase(nullptr, 0) {}
  array(const vector<int>& extents) : array() { allocate(extents); }
  template <class... Extents, class = std::enable_if_t<(std::is_arithmetic_v<Extents> && ...)>>
  array(Index first, Extents... others) : array(vector<int>(std::vector<int>{int(first), int(others)...})) {}
  array(Type* elements, const vector<int>& extents) : MapBase(elements, extents.prod()), dim(extents) {}
  array(const array& other) : array(other, other.dim) {}
  template <class Other>
  array(const array<Other>& other) : array(other, other.dim) {}
  template <class Expression>
  array(const Eigen::DenseBase<Expression>& values, const vector<int>& extents) : array(extents) {
    copy_in(values.derived());
  }

  array& operator=(const array& other) {
    const bool is_view = this->data() != owned_.data();
    if (!is_view && this->size() != other.size()) {
      const array copy(other);  // it may be a slice of this one
      allocate(copy.dim);
      return *this = copy;
    }
    copy_in(other);
    dim = other.dim;
    return *this;
  }
  template <class Expression>
  array& operator=(const Eigen::DenseBase<Expression>& values) {
    copy_in(values.derived());
    return *this;
  }
  array& operator=(const Type& value) {
    this->fill(value);
    return *this;
  }

  void setdim(const vector<int>& extents) {
    if (extents.prod() != this->size()) tmbpy::model::fail_sizes("setdim", {this->size(), 1}, {extents.prod(), 1});
    dim = extents;
  }
  void initZeroArray(const vector<int>& extents) { allocate(extents); }

  int rows() const { return dim.size() > 0 ? dim[0] : 0; }
  int cols() const { return dim.size() > 0 ? dim[dim.size() - 1] : 0; }

  // One index is a flat one.
  template <class... Indices>
  Type& operator()(Indices... at) const {
    return const_cast<Type*>(this->data())[offset({static_cast<Index>(at)...})];
  }
  Type& operator[](Index i) const { return (*this)(i); }

  // A slice of the last dimension.
  array col(Index j) const {
    tmbpy::model::check_index("column", j, cols());
    const vector<int> rest = dim.size() > 1 ? vector<int>(dim.head(dim.size() - 1)) : vector<int>(vector<int>::Ones(1));
    return array(const_cast<Type*>(this->data()) + j * rest.prod(), rest);
  }

  int index(const vector<int>& at) const { return static_cast<int>(offset(at.data(), at.size())); }
  vector<int> tuple(int flat) const {
    vector<int> at(dim.size());
    for (Index axis = 0; axis < dim.size(); flat /= dim[axis++]) at[axis] = flat % dim[axis];
    return at;
  }

  // Dimension k of the result is dimension order[k] of this.
  array perm(const vector<int>& order) const {
    const vector<int> axes = all_axes();
    if (!std::is_permutation(order.begin(), order.end(), axes.begin(), axes.end()))
      tmbpy::model::fail("perm needs each of the array's " + std::to_string(dim.size()) + " dimensions once, from 0");
    array result(dim(order));
    for (int i = 0; i < this->size(); i++) result[result.index(tuple(i)(order))] = (*this)[i];
    return result;
  }
  array transpose() const { return perm(all_axes().reverse()); }
  array rotate(int steps) const {
    vector<int> order = all_axes();
    const auto rank = static_cast<int>(dim.size());
    for (int& axis : order) axis = ((axis - steps) % rank + rank) % rank;
    return perm(order);
  }

  tmbutils::matrix<Type> matrix() const {
    return Eigen::Matrix<Type, -1, -1>::Map(this->data(), rows(), rows() > 0 ? this->size() / rows() : 0);
  }
  vector<Type> vec() const { return *this; }
  void print() const { std::cout << "dim " << dim.transpose() << "\n" << vec().transpose() << "\n"; }

  // Arithmetic with an array on the left keeps its dimensions.
#define TMBPY_KEEPS_DIMENSIONS(sign)                                        \
  template <class Other>                                                    \
  array operator sign(const Other& other) const {                           \
    return array(static_cast<const MapBase&>(*this) sign flat(other), dim); \
  }
  TMBPY_KEEPS_DIMENSIONS(+)
  TMBPY_KEEPS_DIMENSIONS(-)
  TMBPY_KEEPS_DIMENSIONS(*)
  TMBPY_KEEPS_DIMENSIONS(/)
#undef TMBPY_KEEPS_DIMENSIONS

 private:
  using MapBase::row;

  static const Type& flat(const Type& value) { return value; }
  template <class Expression>
  static const Expression& flat(const Eigen::DenseBase<Expression>& values) {
    return values.derived();
  }

  vector<int> all_axes() const {
    vector<int> axes(dim.size());
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
  }

  void allocate(const vector<int>& extents) {
    double count = extents.size() > 0;
    for (const int extent : extents) count *= extent;
    if ((extents < 0).any() || count > std::numeric_limits<int>::max())
      tmbpy::model::fail("an array's dimensions are negative, or give it 2^31 elements or more");
    dim = extents;
    owned_ = vector<Type>(static_cast<Index>(count));
    new (static_cast<MapBase*>(this)) MapBase(owned_.data(), owned_.size());
  }

  template <class Expression>
  void copy_in(const Expression& expression) {
    const auto values = expression.eval();  // since it may read this one
    if (values.size() != this->size())
      tmbpy::model::fail_sizes("an assignment to an array", {this->size(), 1}, tmbpy::model::extent(values));
    Type* to = this->data();
    for (Index j = 0; j < values.cols(); j++)
      for (Index i = 0; i < values.rows(); i++) *to++ = Type(values.coeff(i, j));
  }

  Index offset(std::initializer_list<Index> at) const { return offset(at.begin(), static_cast<Index>(at.size())); }

  template <class Integer>
  Index offset(const Integer* at, Index count) const {
    if (count == 1) return tmbpy::model::check_index("index", *at, this->size()), *at;
    if (count != dim.size())
      tmbpy::model::fail(std::to_string(count) + " indices are given to an array of " + std::to_string(dim.size()) +
                         " dimensions");
    Index position = 0;
    for (Index axis = count; axis-- > 0;) {
      tmbpy::model::check_index("index", at[axis], dim.data()[axis]);
      position = position * dim.data()[axis] + at[axis];
    }
    return position;
  }

  vector<Type> owned_;
};

}  // namespace tmbutils

using tmbutils::array;
