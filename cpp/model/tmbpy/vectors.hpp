// Functions of whole vectors, and the macros that make a template's own functions take vectors.
#pragma once

#include "tmbpy/array.hpp"
#include "tmbpy/global_names.hpp"

template <class Expression>
typename Expression::Scalar sum(const Eigen::DenseBase<Expression>& x) {
  return x.sum();
}

template <class Type>
Type max(const vector<Type>& x) {
  return x.maxCoeff();
}

template <class Type>
Type min(const vector<Type>& x) {
  return x.minCoeff();
}

template <class Type>
vector<Type> diff(const vector<Type>& x) {
  const Eigen::Index count = std::max<Eigen::Index>(x.size() - 1, 0);
  return x.tail(count) - x.head(count);
}

template <class Type>
vector<vector<Type>> split(const vector<Type>& x, const vector<int>& groups) {
  using namespace tmbpy::model;
  if (x.size() != groups.size()) fail_sizes("split", extent(x), extent(groups));
  vector<std::vector<Type>> members(groups.size() > 0 ? groups.maxCoeff() + 1 : 0);
  for (Eigen::Index i = 0; i < x.size(); i++) members(groups(i)).push_back(x(i));
  vector<vector<Type>> parts(members.size());
  std::copy(members.begin(), members.end(), parts.begin());
  return parts;
}

namespace tmbutils {

// Calling it rearranges a vector, or an array's slices, in the order that sorts x. It leaves no guards.
template <class Type>
class order {
 public:
  order(const vector<Type>& x) : iperm(x.size()), n(static_cast<int>(x.size())) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) iperm(i) += apply(j < i ? tmbpy::Op::less_equal : tmbpy::Op::less, x(j), x(i));
  }

  array<Type> operator()(const array<Type>& x) const {
    if (x.cols() != n) tmbpy::model::fail_sizes("order", {n, 1}, {x.cols(), 1});
    array<Type> sorted(x.dim);
    for (Eigen::Index k = 0, width = n > 0 ? x.size() / n : 0; k < x.size(); k++)
      for (int to = 0; to < n; to++)
        sorted(k % width + to * width) += CppAD::CondExpEq(iperm(k / width), Type(to), x(k), Type(0));
    return sorted;
  }
  vector<Type> operator()(const vector<Type>& x) const {
    return (*this)(array<Type>(x, vector<int>::Constant(1, int(x.size()))));
  }

  vector<Type> iperm;  // each element's rank
  int n;
};

}  // namespace tmbutils

// A letter for each argument: t takes a scalar or a vector, and i an integer that is passed on as it is.
// The first overload is for vectors alone, which the template's own function would otherwise take as its Type.
#define TMBPY_VECTOR_PARAMETER(n) const ::tmbutils::vector<Type>& argument##n
#define TMBPY_VECTORISE(count, name, more, ...)                                                         \
  template <class Type>                                                                                 \
  ::tmbutils::vector<Type> name(TMBPY_EACH_##count(TMBPY_VECTOR_PARAMETER) TMBPY_UNWRAP more) {         \
    return tmbpy::model::elementwise(                                                                   \
        #name, [=](const auto&... values) { return __VA_ARGS__; }, TMBPY_EACH_##count(TMBPY_ARGUMENT)); \
  }                                                                                                     \
  template <TMBPY_EACH_##count(TMBPY_CLASS),                                                            \
            std::enable_if_t<tmbpy::model::has_container<TMBPY_EACH_##count(TMBPY_TYPE)>, int> = 0>     \
  TMBPY_ELEMENTWISE(count, name, more, __VA_ARGS__)
#define VECTORIZE1_t(name) TMBPY_VECTORISE(1, name, (), name(values...))
#define VECTORIZE2_tt(name) TMBPY_VECTORISE(2, name, (), name(values...))
#define VECTORIZE3_ttt(name) TMBPY_VECTORISE(3, name, (), name(values...))
#define VECTORIZE3_tti(name) TMBPY_VECTORISE(2, name, (, int flag), name(values..., flag))
#define VECTORIZE4_ttti(name) TMBPY_VECTORISE(3, name, (, int flag), name(values..., flag))
#define VECTORIZE5_tttti(name) TMBPY_VECTORISE(4, name, (, int flag), name(values..., flag))
#define VECTORIZE6_ttttti(name) TMBPY_VECTORISE(5, name, (, int flag), name(values..., flag))

// For draws: a first argument says how many.
#define TMBPY_REPEATED(count, name)                                         \
  template <TMBPY_EACH_##count(TMBPY_CLASS)>                                \
  vector<T1> name(int size, TMBPY_EACH_##count(TMBPY_PARAMETER)) {          \
    vector<T1> draws(size);                                                 \
    for (T1& draw : draws) draw = name(TMBPY_EACH_##count(TMBPY_ARGUMENT)); \
    return draws;                                                           \
  }
#define VECTORIZE1_n(name) TMBPY_REPEATED(1, name)
#define VECTORIZE2_n(name) TMBPY_REPEATED(2, name)
#define VECTORIZE3_n(name) TMBPY_REPEATED(3, name)
