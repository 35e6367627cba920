// What a template includes: TMB's macros, tmbpy's additions to them, and the library's entry point.
// The rest is in the precompiled prelude, which cannot depend on macros that a template defines first.
#pragma once

#include "tmbpy/prelude.hpp"

// The macros supply their own semicolon, as TMB's do. Arguments after the name are tmbpy's additions.
#define DATA_SCALAR(name, ...) Type name = ::tmbpy::model::data_scalar<Type>("DATA_SCALAR", #name, ##__VA_ARGS__);
#define DATA_INTEGER(name, ...) int name = ::tmbpy::model::data_scalar<int>("DATA_INTEGER", #name, ##__VA_ARGS__);
#define DATA_VECTOR(name) ::vector<Type> name = ::tmbpy::model::data_vector<Type>("DATA_VECTOR", #name);
#define DATA_IVECTOR(name) ::vector<int> name = ::tmbpy::model::data_vector<int>("DATA_IVECTOR", #name);
#define DATA_FACTOR(name) ::vector<int> name = ::tmbpy::model::data_vector<int>("DATA_FACTOR", #name);
#define DATA_MATRIX(name) ::matrix<Type> name = ::tmbpy::model::data_matrix<Type>("DATA_MATRIX", #name);
#define DATA_IMATRIX(name) ::matrix<int> name = ::tmbpy::model::data_matrix<int>("DATA_IMATRIX", #name);

#define PARAMETER(name, ...) Type name = ::tmbpy::model::Declare<Type>::scalar(#name, ##__VA_ARGS__);
#define PARAMETER_VECTOR(name, ...) ::vector<Type> name = ::tmbpy::model::Declare<Type>::column(#name, ##__VA_ARGS__);
#define PARAMETER_MATRIX(name, ...) ::matrix<Type> name = ::tmbpy::model::Declare<Type>::table(#name, ##__VA_ARGS__);

#define RANDOM_EFFECT(name) ::tmbpy::model::mark_random(#name);
#define PRIOR(name, ...)                                 \
  if (::tmbpy::model::wants_prior(#name)) {              \
    ::tmbpy::model::add_prior<Type>(#name, __VA_ARGS__); \
  }

#define REPORT(name)                                                    \
  if (::isDouble<Type>::value) {                                        \
    ::tmbpy::model::report(#name, ::tmbpy::model::flatten<Type>(name)); \
  }
#define ADREPORT(name) ::tmbpy::model::derive(#name, ::tmbpy::model::flatten<Type>(name));
#define SIMULATE if (::isDouble<Type>::value && ::tmbpy::model::simulating())

#define DATA_ARRAY(name) _Pragma("GCC error \"tmbpy does not support DATA_ARRAY\"")
#define DATA_IARRAY(name) _Pragma("GCC error \"tmbpy does not support DATA_IARRAY\"")
#define DATA_SPARSE_MATRIX(name) _Pragma("GCC error \"tmbpy does not support DATA_SPARSE_MATRIX\"")
#define DATA_STRING(name) _Pragma("GCC error \"tmbpy does not support DATA_STRING\"")
#define DATA_STRUCT(name, type) _Pragma("GCC error \"tmbpy does not support DATA_STRUCT\"")
#define DATA_UPDATE(name) _Pragma("GCC error \"tmbpy does not support DATA_UPDATE\"")
#define DATA_VECTOR_INDICATOR(name, data) _Pragma("GCC error \"tmbpy does not support DATA_VECTOR_INDICATOR\"")
#define DATA_ARRAY_INDICATOR(name, data) _Pragma("GCC error \"tmbpy does not support DATA_ARRAY_INDICATOR\"")
#define PARAMETER_ARRAY(name) _Pragma("GCC error \"tmbpy does not support PARAMETER_ARRAY\"")

extern "C" __attribute__((visibility("default"))) bool tmbpy_run(const tmbpy::abi::Host* host,
                                                                 const tmbpy::abi::Run* run) {
  return tmbpy::model::run_template(
      *host, *run, [] { return objective_function<tmbpy::model::Taped>()(); },
      [] { return objective_function<double>()(); });
}
