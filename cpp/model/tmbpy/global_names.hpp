// Macros that make a formula of scalars into a global function of any mix of scalars and vectors.
#pragma once

#include "tmbpy/elementwise.hpp"

// `more` declares further parameters, in parentheses. The expression that follows is of the scalars `values...`.
#define TMBPY_GLOBAL(count, name, more, ...) \
  template <TMBPY_EACH_##count(TMBPY_CLASS)> \
  TMBPY_ELEMENTWISE(count, name, more, __VA_ARGS__)

#define TMBPY_ELEMENTWISE(count, name, more, ...)                                                       \
  tmbpy::model::Elementwise<TMBPY_EACH_##count(TMBPY_TYPE)> name(TMBPY_EACH_##count(TMBPY_PARAMETER)    \
                                                                     TMBPY_UNWRAP more) {               \
    return tmbpy::model::elementwise(                                                                   \
        #name, [=](const auto&... values) { return __VA_ARGS__; }, TMBPY_EACH_##count(TMBPY_ARGUMENT)); \
  }

#define TMBPY_FORMULA(count, name) TMBPY_GLOBAL(count, name, (), tmbpy::model::formula::name(values...))

#define TMBPY_UNWRAP(...) __VA_ARGS__
#define TMBPY_CLASS(n) class T##n
#define TMBPY_TYPE(n) T##n
#define TMBPY_PARAMETER(n) const T##n& argument##n
#define TMBPY_ARGUMENT(n) argument##n
#define TMBPY_EACH_1(form) form(1)
#define TMBPY_EACH_2(form) form(1), form(2)
#define TMBPY_EACH_3(form) form(1), form(2), form(3)
#define TMBPY_EACH_4(form) form(1), form(2), form(3), form(4)
#define TMBPY_EACH_5(form) form(1), form(2), form(3), form(4), form(5)
