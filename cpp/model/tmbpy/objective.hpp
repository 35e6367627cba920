// objective_function, and what the macros in TMB.hpp expand to. The runtime defines what is only declared here.
#pragma once

#include <cstdint>
#include <vector>

#include "abi/model.hpp"
#include "tmbpy/r/conversions.hpp"

// For one-step-ahead residuals: which observations count by their density, and which by a tail of their CDF.
template <class Container, class Type = typename Container::Scalar>
struct data_indicator : Container {
  data_indicator() = default;
  data_indicator(const Container& observations, bool all_kept = false)
      : Container(observations), cdf_lower(observations), cdf_upper(observations), ranks(observations.size()) {
    if (all_kept) this->setOnes();
    cdf_lower.setZero();
    cdf_upper.setZero();
    std::iota(ranks.begin(), ranks.end(), 0);
  }

  data_indicator segment(int start, int count) const {
    data_indicator part(Container::segment(start, count));
    part.cdf_lower = cdf_lower.segment(start, count);
    part.cdf_upper = cdf_upper.segment(start, count);
    part.ranks = ranks.segment(start, count);
    part.is_active = is_active;
    return part;
  }

  // The observations' positions, in the order in which they are predicted.
  vector<int> order() const {
    vector<int> positions(ranks.size());
    std::iota(positions.begin(), positions.end(), 0);
    std::stable_sort(positions.data(), positions.data() + positions.size(),
                     [&](int a, int b) { return ranks(a) < ranks(b); });
    return positions;
  }
  bool osa_active() const { return is_active; }

  Container cdf_lower, cdf_upper;
  vector<int> ranks;
  bool is_active = false;
};

namespace tmbpy::model {

bool run_template(const abi::Host& host, const abi::Run& run, Taped (*taped)(), double (*plain)());

// Data that the user has listed among the parameters are read as one.
template <class T>
struct Data {
  static T scalar(const char* macro, const char* name);
  static T scalar(const char* macro, const char* name, double fallback);
  static vector<T> column(const char* macro, const char* name);
  static matrix<T> table(const char* macro, const char* name);
  static array<T> grid(const char* macro, const char* name);
};

SEXP data_object(const char* macro, const char* name);
std::string data_string(const char* name);
int level_count(const char* name);

// The arguments after the name are the size and the start values, which Python's `parameters` override.
template <class Type>
struct Declare {
  using Index = Eigen::Index;
  static Type scalar(const char* name, const Type& start = Type(0));
  static vector<Type> column(const char* name);
  static vector<Type> column(const char* name, Index size, const Type& start = Type(0));
  template <class Start>
  static vector<Type> column(const char* name, Index size, const Eigen::DenseBase<Start>& start) {
    return started_column(name, size, start);
  }
  static vector<Type> started_column(const char* name, Index size, const vector<Type>& start);
  static matrix<Type> table(const char* name);
  static matrix<Type> table(const char* name, Index rows, Index cols, const Type& start = Type(0));
  static matrix<Type> table(const char* name, Index rows, Index cols, const matrix<Type>& start);
  static array<Type> grid(const char* name, const Shape& extents);

  // The parameter of this name, or nothing. It has one to four parts of the observations' size.
  static vector<Type> indicator(const char* name, Index size);
};

template <class Container, class Type = typename Container::Scalar>
data_indicator<Container> indicator(const char* name, const Container& observations) {
  data_indicator<Container> keep(observations, true);
  const vector<Type> given = Declare<Type>::indicator(name, keep.size());
  Type* const parts[] = {keep.data(), keep.cdf_lower.data(), keep.cdf_upper.data()};
  for (Eigen::Index k = 0; k < given.size(); k++) {
    const Eigen::Index part = k / keep.size(), i = k % keep.size();
    part < 3 ? void(parts[part][i] = given(k)) : void(keep.ranks(i) = CppAD::Integer(given(k)));
  }
  keep.is_active = given.size() > 0;
  return keep;
}

void mark_random(const char* name);
void mark_updatable(const char* name);
bool wants_prior(const char* name);
void add_prior_terms(const char* name, const vector<Taped>& terms);

// REPORT acts in the plain run, ADREPORT and PRIOR in the recorded one.
void report(const char* name, SEXP value);
void derive(const char* name, const Shaped<Taped>& value);

template <class Type>
struct Derived {
  template <class T>
  static void push(const T& x, const char* name) {
    if constexpr (is_taped<Type>) derive(name, flatten<Type>(x));
  }
};

template <class Type, class T>
void add_prior(const char* name, const T& log_density) {
  if constexpr (is_taped<Type>) add_prior_terms(name, flatten<Type>(log_density).values);
}

// The members that templates know from TMB. There is one thread, which runs every parallel region.
struct Members {
  Members();
  bool parallel_region() const { return true; }

  SEXP data, parameters, report = nullptr;
  bool do_simulate;
  int max_parallel_regions = -1, current_parallel_region = -1, selected_parallel_region = -1;
};

bool simulating();

}  // namespace tmbpy::model

template <class Type>
class objective_function : public tmbpy::model::Members {
 public:
  Type operator()();

  tmbpy::model::Derived<Type> reportvector;
};

template <class Type>
struct parallel_accumulator {
  parallel_accumulator(objective_function<Type>*) {}
  void operator+=(const Type& term) { result += term; }
  void operator-=(const Type& term) { result -= term; }
  operator Type() const { return result; }

  Type result = 0;
};
