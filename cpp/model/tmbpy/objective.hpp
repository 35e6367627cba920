// objective_function, and what the macros in TMB.hpp expand to. The runtime defines what is only declared here.
#pragma once

#include <cstdint>
#include <vector>

#include "abi/model.hpp"
#include "tmbpy/containers.hpp"
#include "tmbpy/elementwise.hpp"

namespace tmbpy::model {

bool run_template(const abi::Host& host, const abi::Run& run, Taped (*taped)(), double (*plain)());

template <class T>
T data_scalar(const char* macro, const char* name);
template <class T>
T data_scalar(const char* macro, const char* name, double fallback);
template <class T>
vector<T> data_vector(const char* macro, const char* name);
template <class T>
matrix<T> data_matrix(const char* macro, const char* name);

// The arguments after the name are the size and the start values, which Python's `parameters` override.
template <class Type>
struct Declare {
  using Index = Eigen::Index;
  static Type scalar(const char* name, const Type& start = Type(0));
  static vector<Type> column(const char* name);
  static vector<Type> column(const char* name, Index size, const Type& start = Type(0));
  static vector<Type> column(const char* name, Index size, const vector<Type>& start);
  static matrix<Type> table(const char* name);
  static matrix<Type> table(const char* name, Index rows, Index cols, const Type& start = Type(0));
  static matrix<Type> table(const char* name, Index rows, Index cols, const matrix<Type>& start);
};

void mark_random(const char* name);
bool wants_prior(const char* name);
void add_prior_terms(const char* name, const vector<Taped>& terms);
bool simulating();

template <class Type>
struct Shaped {
  vector<Type> values;
  int rank;
  std::int64_t shape[2];
};

template <class Type, class T>
Shaped<Type> flatten(const T& x) {
  if constexpr (is_container<T>) {
    const auto& plain = x.eval();
    Shaped<Type> flat{vector<Type>(x.size()), T::IsVectorAtCompileTime ? 1 : 2, {x.rows(), x.cols()}};
    if (flat.rank == 1) flat.shape[0] = x.size();
    for (Eigen::Index j = 0; j < x.cols(); j++)
      for (Eigen::Index i = 0; i < x.rows(); i++) flat.values(i + j * x.rows()) = Type(plain.coeff(i, j));
    return flat;
  } else {
    Shaped<Type> flat{vector<Type>(1), 0, {}};
    flat.values(0) = Type(x);
    return flat;
  }
}

// REPORT acts in the plain run, ADREPORT and PRIOR in the recorded one.
void report(const char* name, const Shaped<double>& value);
inline void report(const char*, const Shaped<Taped>&) {}
void derive(const char* name, const Shaped<Taped>& value);
inline void derive(const char*, const Shaped<double>&) {}

template <class Type, class T>
void add_prior(const char* name, const T& log_density) {
  if constexpr (is_taped<Type>) add_prior_terms(name, flatten<Type>(log_density).values);
}

}  // namespace tmbpy::model

// Ends the run with a message, formatted as by printf.
[[noreturn]] void Rf_error(const char* format, ...) __attribute__((format(printf, 1, 2)));

template <class Type>
class objective_function {
 public:
  Type operator()();
};
