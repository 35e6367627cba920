// CppAD's names for our own scalars, and the few that TMB adds to CppAD's.
#pragma once

#include "tmbpy/scalar.hpp"

namespace CppAD {

#define TMBPY_FOR_NUMBERS template <class T, class = std::enable_if_t<tmbpy::is_number<T>>>

#define TMBPY_CONDITIONAL(name, comparison, left, right)                        \
  TMBPY_FOR_NUMBERS T name(const T& a, const T& b, const T& yes, const T& no) { \
    return tmbpy::choose(apply(tmbpy::Op::comparison, left, right), yes, no);   \
  }
TMBPY_CONDITIONAL(CondExpLt, less, a, b)
TMBPY_CONDITIONAL(CondExpLe, less_equal, a, b)
TMBPY_CONDITIONAL(CondExpEq, equal, a, b)
TMBPY_CONDITIONAL(CondExpGe, less_equal, b, a)
TMBPY_CONDITIONAL(CondExpGt, less, b, a)
#undef TMBPY_CONDITIONAL

#define TMBPY_FUNCTION(name) \
  TMBPY_FOR_NUMBERS T name(const T& x) { return x.apply(tmbpy::Op::name, x); }
TMBPY_C_FUNCTIONS(TMBPY_FUNCTION)
#undef TMBPY_FUNCTION

TMBPY_FOR_NUMBERS T pow(const T& a, const T& b) { return a.apply(tmbpy::Op::pow, b); }
TMBPY_FOR_NUMBERS T azmul(const T& a, const T& b) { return a.apply(tmbpy::Op::mulz, b); }
TMBPY_FOR_NUMBERS int Integer(const T& x) { return Integer(x.value()); }
TMBPY_FOR_NUMBERS bool Variable(const T& x) { return tmbpy::model::is_variable(x); }
inline bool Variable(double) { return false; }

// These leave guards, as comparisons do.
AD<double> floor(const AD<double>&);
inline AD<double> ceil(const AD<double>& x) { return -floor(-x); }
inline AD<double> trunc(const AD<double>& x) { return x < AD<double>(0) ? ceil(x) : floor(x); }
inline AD<double> round(const AD<double>& x) { return x < AD<double>(0) ? ceil(x - 0.5) : floor(x + 0.5); }
inline bool isfinite(const AD<double>& x) { return abs(x) < AD<double>(INFINITY); }
inline bool isinf(const AD<double>& x) { return abs(x) == AD<double>(INFINITY); }
using std::isfinite, std::isinf;

// A row times a column converts to a scalar, which CppAD's templates cannot deduce.
#define TMBPY_WITH_INNER_PRODUCT(sign)                                                               \
  template <class Row, class Column,                                                                 \
            class = std::enable_if_t<Row::RowsAtCompileTime == 1 && Column::ColsAtCompileTime == 1>> \
  AD<double> operator sign(const AD<double>& a, const Eigen::Product<Row, Column>& b) {              \
    return a sign b.value();                                                                         \
  }
TMBPY_WITH_INNER_PRODUCT(+)
TMBPY_WITH_INNER_PRODUCT(-)
#undef TMBPY_WITH_INNER_PRODUCT

template <class Base>
AD<Base> max(const AD<Base>& a, const AD<Base>& b) {
  return CondExpLt(a, b, b, a);
}

template <class Base>
AD<Base> min(const AD<Base>& a, const AD<Base>& b) {
  return CondExpLt(b, a, b, a);
}

}  // namespace CppAD

namespace tmbpy {
TMBPY_FOR_NUMBERS bool isfinite(const T& x) { return CppAD::isfinite(x.value()); }
TMBPY_FOR_NUMBERS bool isnan(const T& x) { return x != x; }
TMBPY_FOR_NUMBERS std::ostream& operator<<(std::ostream& out, const T& x) { return out << x.value(); }
}  // namespace tmbpy

#undef TMBPY_FOR_NUMBERS

namespace TMBad {
using CppAD::max, CppAD::min;
inline double max(double a, double b) { return a < b ? b : a; }
inline double min(double a, double b) { return b < a ? b : a; }
}  // namespace TMBad
