// A smooth scalar function that is called, not recorded, because its steps depend on its arguments.
#pragma once

namespace tmbpy::abi {

// The Laplace gradient needs third derivatives, and nothing needs more.
inline constexpr int highest_order = 3;

struct Function {
  int arity;
  unsigned active;  // a bit for each argument that it has derivatives in, the first argument's lowest
  // Writes the Taylor coefficients in the active arguments, in the order of math/jet.hpp; NaN outside the domain.
  // Any thread may call it. Returns null, or the message of a failure.
  const char* (*taylor)(const double* arguments, int order, double* coefficients);
};

}  // namespace tmbpy::abi
