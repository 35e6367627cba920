// What the core computes whole, and the tape holds as one call.
#pragma once

#include <initializer_list>

#include "abi/special.hpp"
#include "tmbpy/scalar.hpp"

namespace tmbpy::model {

template <class T>
T call_special(abi::Special, std::initializer_list<T>) {
  fail("tmbpy does not support this special function");
}

}  // namespace tmbpy::model
