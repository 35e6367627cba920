#pragma once

#include "abi/operators.hpp"

namespace tmbpy {

// How a template writes arithmetic and C's functions; null for any other operator. An infix one comes with its spaces.
constexpr const char* spelling(Op op) {
  switch (op) {
    case Op::add: return " + ";
    case Op::sub: return " - ";
    case Op::mul:
    case Op::mulz: return " * ";
    case Op::div: return " / ";
    case Op::pow: return "pow";
    case Op::lgamma: return "lgamma";
#define TMBPY_CASE(name) \
  case Op::name: return #name;
      TMBPY_C_FUNCTIONS(TMBPY_CASE)
#undef TMBPY_CASE
    default: return nullptr;
  }
}

}  // namespace tmbpy
