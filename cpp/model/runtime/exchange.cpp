// What a running template asks of the host and tells it: data, parameters and reports.
#include <unordered_set>

#include "runtime/recording.hpp"
#include "runtime/run.hpp"
#include "tmbpy/objective.hpp"

namespace tmbpy::model {
namespace {

template <class T>
abi::Array find_data(const char* macro, const char* name, int rank, const abi::Array* fallback = nullptr) {
  const abi::Request request{macro, name, rank, std::is_same_v<T, int>, fallback};
  abi::Array found{};
  require(current_host().data(current_host().self, &request, &found));
  return found;
}

template <class Container>
Container filled(Container target, const abi::Array& source) {
  using T = typename Container::value_type;
  std::transform(source.values, source.values + target.size(), target.data(), [](double x) { return T(x); });
  return target;
}

template <class Type>
Type parameter_element(const abi::Parameter& parameter, Eigen::Index i) {
  if constexpr (is_taped<Type>) {
    if (parameter.nodes[i] >= 0) return host_variable(parameter.nodes[i], parameter.values.values[i]);
  }
  return parameter.values.values[i];
}

// Scalars and vectors are matrices of one column here. `start` is null where the template gives no size.
template <class Type>
matrix<Type> find_parameter(const char* macro, const char* name, int rank, const matrix<Type>* start) {
  std::vector<double> values;
  std::int64_t shape[2] = {};
  if (start) {
    for (Eigen::Index i = 0; i < start->size(); i++) values.push_back(peek((*start)(i)));
    shape[0] = start->rows();
    shape[1] = start->cols();
  }
  const abi::Array fallback{values.data(), shape, rank};
  const abi::Request request{macro, name, rank, false, start ? &fallback : nullptr};
  abi::Parameter found{};
  require(current_host().parameter(current_host().self, &request, &found));

  matrix<Type> result(rank > 0 ? found.values.shape[0] : 1, rank > 1 ? found.values.shape[1] : 1);
  for (Eigen::Index i = 0; i < result.size(); i++) result(i) = parameter_element<Type>(found, i);
  return result;
}

template <class Type>
matrix<Type> constant_start(const char* name, Extent size, const Type& value) {
  if (size.rows < 0 || size.cols < 0) fail(std::string("the size of the parameter ") + name + " is negative");
  return matrix<Type>::Constant(size.rows, size.cols, value);
}

abi::Prior find_prior(const char* name) {
  abi::Prior found{};
  require(current_host().prior(current_host().self, name, &found));
  return found;
}

void check_start(const char* name, Extent declared, Extent given) {
  if (declared.rows != given.rows || declared.cols != given.cols)
    fail_sizes((std::string("the start values of ") + name).c_str(), declared, given);
}

}  // namespace

template <class T>
T data_scalar(const char* macro, const char* name) {
  return T(*find_data<T>(macro, name, 0).values);
}

template <class T>
T data_scalar(const char* macro, const char* name, double fallback) {
  const abi::Array array{&fallback, nullptr, 0};
  return T(*find_data<T>(macro, name, 0, &array).values);
}

template <class T>
vector<T> data_vector(const char* macro, const char* name) {
  const abi::Array found = find_data<T>(macro, name, 1);
  return filled(vector<T>(found.shape[0]), found);
}

template <class T>
matrix<T> data_matrix(const char* macro, const char* name) {
  const abi::Array found = find_data<T>(macro, name, 2);
  return filled(matrix<T>(found.shape[0], found.shape[1]), found);
}

template <class Type>
Type Declare<Type>::scalar(const char* name, const Type& start) {
  const matrix<Type> values = constant_start(name, {1, 1}, start);
  return find_parameter("PARAMETER", name, 0, &values)(0);
}

template <class Type>
vector<Type> Declare<Type>::column(const char* name) {
  return find_parameter<Type>("PARAMETER_VECTOR", name, 1, nullptr).vec();
}

template <class Type>
vector<Type> Declare<Type>::column(const char* name, Index size, const Type& start) {
  return column(name, size, constant_start(name, {size, 1}, start).vec());
}

template <class Type>
vector<Type> Declare<Type>::column(const char* name, Index size, const vector<Type>& start) {
  check_start(name, {size, 1}, extent(start));
  const matrix<Type> values = start;
  return find_parameter("PARAMETER_VECTOR", name, 1, &values).vec();
}

template <class Type>
matrix<Type> Declare<Type>::table(const char* name) {
  return find_parameter<Type>("PARAMETER_MATRIX", name, 2, nullptr);
}

template <class Type>
matrix<Type> Declare<Type>::table(const char* name, Index rows, Index cols, const Type& start) {
  return table(name, rows, cols, constant_start(name, {rows, cols}, start));
}

template <class Type>
matrix<Type> Declare<Type>::table(const char* name, Index rows, Index cols, const matrix<Type>& start) {
  check_start(name, {rows, cols}, extent(start));
  return find_parameter("PARAMETER_MATRIX", name, 2, &start);
}

void mark_random(const char* name) { require(current_host().mark_random(current_host().self, name)); }
bool simulating() { return current_run().task == abi::Task::simulate; }

bool wants_prior(const char* name) { return find_prior(name).counts; }

// With a term for each element, a value that elements share counts once, and a fixed one not at all.
void add_prior_terms(const char* name, const vector<Taped>& terms) {
  const abi::Prior prior = find_prior(name);
  std::unordered_set<int> seen;
  for (std::int64_t i = 0; i < prior.size; i++) {
    if (prior.inputs[i] < 0) continue;
    const bool first = seen.insert(prior.inputs[i]).second;
    if (terms.size() == prior.size && first) add_log_prior(terms(i));
    if (terms.size() != prior.size && !first)
      fail(std::string("`map` ties elements of ") + name +
           " together, and this prior would count their value repeatedly; give PRIOR a term for each element, or "
           "replace it through `priors`");
  }
  if (terms.size() != prior.size) add_log_prior(terms.sum());
}

void report(const char* name, const Shaped<double>& value) {
  const abi::Array array{value.values.data(), value.shape, value.rank};
  require(current_host().report(current_host().self, name, &array));
}

#define TMBPY_DATA_INSTANCES(T)                                \
  template T data_scalar<T>(const char*, const char*);         \
  template T data_scalar<T>(const char*, const char*, double); \
  template vector<T> data_vector<T>(const char*, const char*); \
  template matrix<T> data_matrix<T>(const char*, const char*);
TMBPY_DATA_INSTANCES(int)
TMBPY_DATA_INSTANCES(double)
TMBPY_DATA_INSTANCES(Taped)
template struct Declare<double>;
template struct Declare<Taped>;

}  // namespace tmbpy::model
