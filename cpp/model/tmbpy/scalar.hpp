// The scalar that a template is recorded with, and the ways in which its value can leave the tape.
#pragma once

#include <limits>

#include "abi/special.hpp"
#include "math/number.hpp"
#include "tmbpy/checks.hpp"

namespace CppAD {

template <class Base>
class AD;

// These are declared ahead of CppAD's templates of the same names, so that every use picks them.
// Each leaves a guard on the tape, which is recorded again where the guard fails.
bool operator<(const AD<double>&, const AD<double>&);
bool operator<=(const AD<double>&, const AD<double>&);
bool operator>(const AD<double>&, const AD<double>&);
bool operator>=(const AD<double>&, const AD<double>&);
bool operator==(const AD<double>&, const AD<double>&);
bool operator!=(const AD<double>&, const AD<double>&);
int Integer(const AD<double>&);
double Value(const AD<double>&);
AD<double> Var2Par(const AD<double>&);

// CppAD's graph turns `>` into `<=` with the branches swapped, which takes the wrong one at a NaN.
AD<double> CondExpGt(const AD<double>&, const AD<double>&, const AD<double>&, const AD<double>&);
AD<double> CondExpGe(const AD<double>&, const AD<double>&, const AD<double>&, const AD<double>&);

AD<double> lgamma(const AD<double>&);

}  // namespace CppAD

#include <cppad/cppad.hpp>

namespace tmbpy::model {

using Taped = CppAD::AD<double>;

template <class T>
constexpr bool is_scalar = std::is_arithmetic_v<T> || std::is_same_v<T, Taped> || is_number<T>;

}  // namespace tmbpy::model

namespace tmbpy {
// Records any operator, whether CppAD has it or not.
model::Taped apply(Op op, const model::Taped& a, const model::Taped& b);
}  // namespace tmbpy

namespace Eigen {

template <>
struct NumTraits<tmbpy::model::Taped> : GenericNumTraits<double> {
  using Real = tmbpy::model::Taped;
  using NonInteger = Real;
  using Literal = Real;
  using Nested = Real;
  enum { RequireInitialization = 1, AddCost = 8, MulCost = 8 };

  static Real epsilon() { return NumTraits<double>::epsilon(); }
  static Real dummy_precision() { return NumTraits<double>::dummy_precision(); }
  static Real highest() { return NumTraits<double>::highest(); }
  static Real lowest() { return NumTraits<double>::lowest(); }
};

// Conditionals, so that maxCoeff() and its kin do not branch on parameters.
namespace numext {

template <>
inline tmbpy::model::Taped maxi(const tmbpy::model::Taped& x, const tmbpy::model::Taped& y) {
  return CppAD::CondExpLt(x, y, y, x);
}

template <>
inline tmbpy::model::Taped mini(const tmbpy::model::Taped& x, const tmbpy::model::Taped& y) {
  return CppAD::CondExpLt(y, x, y, x);
}

}  // namespace numext
}  // namespace Eigen

using CppAD::AD;

template <class Type>
struct isDouble : std::is_same<Type, double> {};

inline double asDouble(double x) { return x; }
inline double asDouble(const AD<double>& x) { return CppAD::Value(x); }
