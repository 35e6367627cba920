// What each operator means. Constant folding, the scalar stream and unusual vector lanes all come here.
#pragma once

#include "abi/operators.hpp"

namespace tmbpy {

// Testing the product first keeps the usual case to one well-predicted branch.
inline double mulz(double a, double b) {
  const double product = a * b;
  if (product == product) [[likely]]
    return product;
  return a == 0 || b == 0 ? 0 : product;
}

// An operator of one operand ignores `b`.
[[gnu::const]] double evaluate(Op op, double a, double b);

}  // namespace tmbpy
