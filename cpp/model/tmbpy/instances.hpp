// What nearly every template instantiates. The prelude declares these `extern` and the runtime compiles them once.
#pragma once

#include "tmbpy/density/covariance.hpp"
#include "tmbpy/log_densities.hpp"

#define TMBPY_ARITHMETIC_INSTANCES(prefix, op)                                        \
  prefix AD<double> CppAD::operator op<double>(const AD<double>&, const AD<double>&); \
  prefix AD<double>& AD<double>::operator op## = (const AD<double>&);

#define TMBPY_TYPE_INSTANCES(prefix, Type)                                                            \
  TMBPY_DENSITY_INSTANCES(prefix, Type)                                                               \
  prefix class density::MVNORM_t<Type>;                                                               \
  prefix struct tmbpy::model::Field<Type>;                                                            \
  prefix tmbpy::dense::Determinant<Type> tmbpy::model::invert(matrix<Type>&, tmbpy::model::Symmetry); \
  prefix void tmbpy::model::multiply(const matrix<Type>&, const Type*, tmbpy::model::Extent, Type*);

#define TMBPY_INSTANCES(prefix)                                               \
  TMBPY_ARITHMETIC_INSTANCES(prefix, +)                                       \
  TMBPY_ARITHMETIC_INSTANCES(prefix, -)                                       \
  TMBPY_ARITHMETIC_INSTANCES(prefix, *)                                       \
  TMBPY_ARITHMETIC_INSTANCES(prefix, /)                                       \
  prefix AD<double> CppAD::pow<double>(const AD<double>&, const AD<double>&); \
  TMBPY_TYPE_INSTANCES(prefix, double)                                        \
  TMBPY_TYPE_INSTANCES(prefix, AD<double>)
