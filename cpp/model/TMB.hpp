// What a template includes: TMB's macros, tmbpy's additions to them, and the library's entry point.
// The rest is in the precompiled prelude, which cannot depend on macros that a template defines first.
#pragma once

#include "tmbpy/prelude.hpp"

#ifndef TMB_OBJECTIVE_PTR
#define TMB_OBJECTIVE_PTR this
#endif
#ifndef CPPAD_FRAMEWORK
#define CPPAD_FRAMEWORK
#endif

// The macros supply their own semicolon, as TMB's do. Arguments after the name are tmbpy's additions.
#define DATA_SCALAR(name, ...) Type name = ::tmbpy::model::Data<Type>::scalar("DATA_SCALAR", #name, ##__VA_ARGS__);
#define DATA_INTEGER(name, ...) int name = ::tmbpy::model::Data<int>::scalar("DATA_INTEGER", #name, ##__VA_ARGS__);
#define DATA_VECTOR(name) ::tmbutils::vector<Type> name = ::tmbpy::model::Data<Type>::column("DATA_VECTOR", #name);
#define DATA_IVECTOR(name) ::tmbutils::vector<int> name = ::tmbpy::model::Data<int>::column("DATA_IVECTOR", #name);
#define DATA_FACTOR(name) ::tmbutils::vector<int> name = ::tmbpy::model::Data<int>::column("DATA_FACTOR", #name);
#define DATA_MATRIX(name) ::tmbutils::matrix<Type> name = ::tmbpy::model::Data<Type>::table("DATA_MATRIX", #name);
#define DATA_IMATRIX(name) ::tmbutils::matrix<int> name = ::tmbpy::model::Data<int>::table("DATA_IMATRIX", #name);
#define DATA_ARRAY(name) ::tmbutils::array<Type> name = ::tmbpy::model::Data<Type>::grid("DATA_ARRAY", #name);
#define DATA_IARRAY(name) ::tmbutils::array<int> name = ::tmbpy::model::Data<int>::grid("DATA_IARRAY", #name);
#define DATA_STRING(name) std::string name = ::tmbpy::model::data_string(#name);
#define DATA_STRUCT(name, type) type<Type> name(::tmbpy::model::data_object("DATA_STRUCT", #name));
#define DATA_SPARSE_MATRIX(name)   \
  Eigen::SparseMatrix<Type> name = \
      ::tmbpy::model::sparse_of<Type>(::tmbpy::model::data_object("DATA_SPARSE_MATRIX", #name), "DATA_SPARSE_MATRIX");
#define DATA_UPDATE(name) ::tmbpy::model::mark_updatable(((void)name, #name));
#define DATA_VECTOR_INDICATOR(name, observations) \
  auto name = ::tmbpy::model::indicator<::tmbutils::vector<Type>>(#name, observations);
#define DATA_ARRAY_INDICATOR(name, observations) \
  auto name = ::tmbpy::model::indicator<::tmbutils::array<Type>>(#name, observations);
#define NLEVELS(name) ::tmbpy::model::level_count(#name)

#define PARAMETER(name, ...) Type name = ::tmbpy::model::Declare<Type>::scalar(#name, ##__VA_ARGS__);
#define PARAMETER_VECTOR(name, ...) \
  ::tmbutils::vector<Type> name = ::tmbpy::model::Declare<Type>::column(#name, ##__VA_ARGS__);
#define PARAMETER_MATRIX(name, ...) \
  ::tmbutils::matrix<Type> name = ::tmbpy::model::Declare<Type>::table(#name, ##__VA_ARGS__);
#define PARAMETER_ARRAY(name, ...) \
  ::tmbutils::array<Type> name = ::tmbpy::model::Declare<Type>::grid(#name, {__VA_ARGS__});

#define RANDOM_EFFECT(name) ::tmbpy::model::mark_random(#name);
#define PRIOR(name, ...)                                 \
  if (::tmbpy::model::wants_prior(#name)) {              \
    ::tmbpy::model::add_prior<Type>(#name, __VA_ARGS__); \
  }

#define REPORT(name)                             \
  if constexpr (::isDouble<Type>::value) {       \
    ::tmbpy::model::report(#name, asSEXP(name)); \
  }
#define ADREPORT(name) ::tmbpy::model::Derived<Type>::push(name, #name);
#define SIMULATE if (::isDouble<Type>::value && ::tmbpy::model::simulating())
#define PARALLEL_REGION if (true)

// For packages, which register TMB's routines with R.
#define TMB_CALLDEFS {"tmbpy", nullptr, 0}
#define TMB_CCALLABLES(package)
#define CSKIP(...) __VA_ARGS__
#define TMB_EXTERN

extern "C" __attribute__((visibility("default"))) bool tmbpy_run(const tmbpy::abi::Host* host,
                                                                 const tmbpy::abi::Run* run) {
  return tmbpy::model::run_template(
      *host, *run, [] { return objective_function<tmbpy::model::Taped>()(); },
      [] { return objective_function<double>()(); });
}
