// The scalar that a template is recorded with, and the ways in which its value can leave the tape.
#pragma once

#include <limits>

#include "abi/special.hpp"
#include "math/jet.hpp"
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

AD<double> lgamma(const AD<double>&);

}  // namespace CppAD

#include <cppad/cppad.hpp>

namespace CppAD {

// Every conditional comes here.
AD<double> CondExpOp(CompareOp, const AD<double>& a, const AD<double>& b, const AD<double>& yes, const AD<double>& no);

// And every other operation here, on its way to the host: see runtime/tape.cpp.
template <>
addr_t local::recorder<double>::PutOp(op_code_var);
template <>
addr_t local::recorder<double>::PutLoadOp(op_code_var);
template <>
addr_t local::recorder<double>::put_con_par(const double&);

}  // namespace CppAD

namespace tmbpy::model {

using Taped = CppAD::AD<double>;

template <class T>
constexpr bool is_scalar = std::is_arithmetic_v<T> || std::is_same_v<T, Taped> || is_number<T>;

}  // namespace tmbpy::model

namespace tmbpy {
// Records any operator, whether CppAD has it or not.
model::Taped apply(Op op, const model::Taped& a, const model::Taped& b);
}  // namespace tmbpy

namespace tmbpy::model {

// The value, with no guard left on the tape.
inline double peek(const Taped& x) { return CppAD::Value<double>(x); }
inline double peek(double x) { return x; }
template <class T>
double peek(const Number<T>& x) {
  return peek(static_cast<const T&>(x).value());
}

// Whether it may change with the parameters.
inline bool is_variable(const Taped& x) { return CppAD::Variable(x); }
inline bool is_variable(double) { return false; }
template <class T>
bool is_variable(const Number<T>& x) {
  const T& number = static_cast<const T&>(x);
  return !number.is_constant() || is_variable(number.value());
}

template <class T>
bool is_structural_zero(const T& x) {
  return peek(x) == 0 && !is_variable(x);
}

// The comparison has left a guard, so the template is recorded again where it no longer holds.
inline void record_again_unless(bool) {}

template <class T>
struct Traits : Eigen::GenericNumTraits<double> {
  using Real = T;
  using NonInteger = T;
  using Literal = T;
  using Nested = T;
  enum { RequireInitialization = 1, AddCost = 8, MulCost = 8 };

  static T epsilon() { return Eigen::NumTraits<double>::epsilon(); }
  static T dummy_precision() { return Eigen::NumTraits<double>::dummy_precision(); }
  static T highest() { return Eigen::NumTraits<double>::highest(); }
  static T lowest() { return Eigen::NumTraits<double>::lowest(); }
};

}  // namespace tmbpy::model

namespace Eigen {

template <>
struct NumTraits<tmbpy::model::Taped> : tmbpy::model::Traits<tmbpy::model::Taped> {};
template <int Variables, int Order>
struct NumTraits<tmbpy::Jet<Variables, Order>> : tmbpy::model::Traits<tmbpy::Jet<Variables, Order>> {};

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
template <class T>
double asDouble(const tmbpy::Number<T>& x) {
  return asDouble(static_cast<const T&>(x).value());
}
