// Between R's objects and the containers.
#pragma once

#include "tmbpy/array.hpp"
#include "tmbpy/elementwise.hpp"
#include "tmbpy/r/api.hpp"
#include "tmbpy/sparse.hpp"

namespace tmbpy::model {

using Shape = std::vector<std::int64_t>;

SEXP make_numbers(const Shape& shape);
SEXP make_sparse(Extent shape, const std::vector<Entry<double>>& entries);
// Fails unless the object is an array of numbers, of that rank if one is given.
abi::Array numbers_of(SEXP x, const char* reader, int rank = abi::any_rank);
// Those of a dense matrix too.
std::vector<Entry<double>> entries_of(SEXP x, const char* reader);
vector<int> dimensions(const abi::Array& array);
int whole_number(double x, SEXP source);

template <class Container>
Container filled_from(Container target, SEXP source) {
  using T = typename Container::value_type;
  for (Eigen::Index i = 0; i < target.size(); i++) {
    const double x = source->array.values[i];
    if constexpr (std::is_same_v<T, int>) {
      target.data()[i] = whole_number(x, source);
    } else {
      target.data()[i] = T(x);
    }
  }
  return target;
}

template <class Type>
Eigen::SparseMatrix<Type> sparse_of(SEXP x, const char* reader) {
  std::vector<Entry<Type>> entries;
  for (const auto& [row, column, value] : entries_of(x, reader)) entries.push_back({row, column, Type(value)});
  return sparse_from({x->array.shape[0], x->array.shape[1]}, entries);
}

// Scalars, arrays and Eigen's expressions, as flat values with a shape.
template <class Type>
struct Shaped {
  vector<Type> values;
  Shape shape;
};

template <class Type, class T>
Shaped<Type> flatten(const T& x) {
  if constexpr (is_scalar<T> || std::is_convertible_v<T, Type>) {
    Shaped<Type> flat{vector<Type>(1), {}};
    flat.values(0) = Type(x);
    return flat;
  } else if constexpr (!is_container<T>) {
    return flatten<Type>(matrix<Type>(x));
  } else {
    const auto& plain = x.eval();
    Shaped<Type> flat{vector<Type>(plain.size()), {plain.rows(), plain.cols()}};
    if (T::IsVectorAtCompileTime) flat.shape = {plain.size()};
    for (Eigen::Index j = 0; j < plain.cols(); j++)
      for (Eigen::Index i = 0; i < plain.rows(); i++) flat.values(i + j * plain.rows()) = Type(plain.coeff(i, j));
    return flat;
  }
}

template <class Type, class T>
Shaped<Type> flatten(const array<T>& x) {
  return {x.vec(), {x.dim.begin(), x.dim.end()}};
}

template <class Type, class T>
Shaped<Type> flatten(const std::vector<T>& x) {
  return flatten<Type>(vector<T>(x));
}

template <class Type>
SEXP make_numbers(const Shaped<Type>& x) {
  const SEXP object = make_numbers(x.shape);
  std::transform(x.values.begin(), x.values.end(), REAL(object), [](const Type& value) { return peek(value); });
  return object;
}

template <class T>
constexpr bool is_std_vector = false;
template <class T>
constexpr bool is_std_vector<std::vector<T>> = true;

}  // namespace tmbpy::model

template <class Type>
vector<Type> asVector(SEXP x) {
  using namespace tmbpy::model;
  return filled_from(vector<Type>(dimensions(numbers_of(x, "asVector")).prod()), x);
}

template <class Type>
matrix<Type> asMatrix(SEXP x) {
  const tmbpy::abi::Array found = tmbpy::model::numbers_of(x, "asMatrix", 2);
  return tmbpy::model::filled_from(matrix<Type>(found.shape[0], found.shape[1]), x);
}

template <class Type>
matrix<Type> asMatrix(const vector<Type>& x, int rows, int cols) {
  if (x.size() != Eigen::Index{rows} * cols) tmbpy::model::fail_sizes("asMatrix", {x.size(), 1}, {rows, cols});
  return tmbpy::model::gathered(x.data(), rows, cols, rows, Eigen::ColMajor);
}

namespace tmbutils {

template <class Type>
array<Type> asArray(SEXP x) {
  using namespace tmbpy::model;
  return filled_from(array<Type>(dimensions(numbers_of(x, "asArray"))), x);
}

template <class Type>
Eigen::SparseMatrix<Type> asSparseMatrix(SEXP x) {
  return tmbpy::model::sparse_of<Type>(x, "asSparseMatrix");
}

}  // namespace tmbutils

inline SEXP asSEXP(SEXP x) { return x; }
inline SEXP asSEXP(const std::string& text) { return Rf_mkString(text.c_str()); }

template <class Type>
SEXP asSEXP(const Eigen::SparseMatrix<Type>& a) {
  using namespace tmbpy::model;
  std::vector<Entry<double>> entries;
  for (const auto& [row, column, value] : entries_of(a)) entries.push_back({row, column, peek(value)});
  return make_sparse(extent(a), entries);
}

// Numbers become an array, and a container of anything else a list.
template <class T, class = std::enable_if_t<tmbpy::model::is_scalar<T> || tmbpy::model::is_container<T> ||
                                            tmbpy::model::is_std_vector<T>>>
SEXP asSEXP(const T& x) {
  using namespace tmbpy::model;
  if constexpr (is_std_vector<T>) {
    return asSEXP(vector<typename T::value_type>(x));
  } else if constexpr (is_scalar<Element<T>>) {
    return make_numbers(flatten<Common<T>>(x));
  } else {
    const SEXP list = Rf_allocVector(VECSXP, x.size());
    for (Eigen::Index i = 0; i < x.size(); i++) SET_VECTOR_ELT(list, i, asSEXP(x(i)));
    return list;
  }
}
