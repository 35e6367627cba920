// What a running template asks of the host and tells it: data, parameters and reports.
#include <unordered_set>

#include "runtime/recording.hpp"
#include "runtime/run.hpp"
#include "runtime/tape.hpp"
#include "tmbpy/objective.hpp"

namespace tmbpy::model {
namespace {

bool is_input(const char* name) {
  bool answer = false;
  require(current_host().is_input(current_host().self, name, &answer));
  return answer;
}

// `start` is null where the template gives no size.
template <class Type>
abi::Parameter find_parameter(const char* macro, const char* name, int rank, const Shaped<Type>* start = nullptr) {
  std::vector<double> values;
  abi::Array fallback{};
  if (start) {
    for (const Type& value : start->values) values.push_back(peek(value));
    fallback = {values.data(), start->shape.data(), static_cast<int>(start->shape.size())};
  }
  const abi::Request request{macro, name, rank, false, start ? &fallback : nullptr};
  abi::Parameter found{};
  require(current_host().parameter(current_host().self, &request, &found));
  return found;
}

template <class T>
abi::Parameter find_data(const char* macro, const char* name, int rank, const abi::Array* fallback = nullptr) {
  constexpr bool whole_numbers = std::is_same_v<T, int>;
  if (!whole_numbers && is_input(name)) return find_parameter<double>(macro, name, rank);
  const abi::Request request{macro, name, rank, whole_numbers, fallback};
  abi::Parameter found{};
  require(current_host().data(current_host().self, &request, &found.values));
  return found;
}

template <class T>
T element_at(const abi::Parameter& source, Eigen::Index i) {
  if constexpr (is_taped<T>) {
    if (source.nodes && source.nodes[i] >= 0) return variable(source.nodes[i], source.values.values[i]);
  } else if constexpr (std::is_same_v<T, int>) {
    if (std::isnan(source.values.values[i])) return R_NaInt;
  }
  return T(source.values.values[i]);
}

template <class Container>
Container filled(Container target, const abi::Parameter& source) {
  for (Eigen::Index i = 0; i < target.size(); i++)
    target.data()[i] = element_at<typename Container::value_type>(source, i);
  return target;
}

template <class T>
vector<T> column_from(const abi::Parameter& source) {
  return filled(vector<T>(dimensions(source.values).prod()), source);
}

template <class T>
matrix<T> table_from(const abi::Parameter& source) {
  return filled(matrix<T>(source.values.shape[0], source.values.shape[1]), source);
}

template <class T>
array<T> grid_from(const abi::Parameter& source) {
  return filled(array<T>(dimensions(source.values)), source);
}

template <class Type>
Shaped<Type> constant_start(const char* name, const Shape& shape, const Type& value) {
  Eigen::Index count = 1;
  for (const auto extent : shape) {
    if (extent < 0) fail(std::string("the size of the parameter ") + name + " is negative");
    count *= extent;
  }
  return {vector<Type>::Constant(count, value), shape};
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
T Data<T>::scalar(const char* macro, const char* name) {
  return element_at<T>(find_data<T>(macro, name, 0), 0);
}

template <class T>
T Data<T>::scalar(const char* macro, const char* name, double fallback) {
  const abi::Array array{&fallback, nullptr, 0};
  return element_at<T>(find_data<T>(macro, name, 0, &array), 0);
}

template <class T>
vector<T> Data<T>::column(const char* macro, const char* name) {
  return column_from<T>(find_data<T>(macro, name, 1));
}

template <class T>
matrix<T> Data<T>::table(const char* macro, const char* name) {
  return table_from<T>(find_data<T>(macro, name, 2));
}

template <class T>
array<T> Data<T>::grid(const char* macro, const char* name) {
  return grid_from<T>(find_data<T>(macro, name, abi::any_rank));
}

SEXP data_object(const char* macro, const char* name) {
  const abi::Request request{macro, name, abi::any_rank, false, nullptr};
  SEXP found = nullptr;
  require(current_host().object(current_host().self, &request, &found));
  return found;
}

std::string data_string(const char* name) { return CHAR(STRING_ELT(data_object("DATA_STRING", name), 0)); }

int level_count(const char* name) {
  const SEXP factor = data_object("NLEVELS", name);
  const vector<int> codes = asVector<int>(factor);
  return factor->levels > 0 || codes.size() == 0 ? factor->levels : codes.maxCoeff() + 1;
}

template <class Type>
Type Declare<Type>::scalar(const char* name, const Type& start) {
  const Shaped<Type> values = constant_start(name, {}, start);
  return element_at<Type>(find_parameter("PARAMETER", name, 0, &values), 0);
}

template <class Type>
vector<Type> Declare<Type>::column(const char* name) {
  return column_from<Type>(find_parameter<Type>("PARAMETER_VECTOR", name, 1));
}

template <class Type>
vector<Type> Declare<Type>::column(const char* name, Index size, const Type& start) {
  return started_column(name, size, constant_start(name, {size}, start).values);
}

template <class Type>
vector<Type> Declare<Type>::started_column(const char* name, Index size, const vector<Type>& start) {
  check_start(name, {size, 1}, extent(start));
  const Shaped<Type> values{start, {size}};
  return column_from<Type>(find_parameter("PARAMETER_VECTOR", name, 1, &values));
}

template <class Type>
matrix<Type> Declare<Type>::table(const char* name) {
  return table_from<Type>(find_parameter<Type>("PARAMETER_MATRIX", name, 2));
}

template <class Type>
matrix<Type> Declare<Type>::table(const char* name, Index rows, Index cols, const Type& start) {
  const Shaped<Type> values = constant_start(name, {rows, cols}, start);
  return table_from<Type>(find_parameter("PARAMETER_MATRIX", name, 2, &values));
}

template <class Type>
matrix<Type> Declare<Type>::table(const char* name, Index rows, Index cols, const matrix<Type>& start) {
  check_start(name, {rows, cols}, extent(start));
  const Shaped<Type> values{start.vec(), {rows, cols}};
  return table_from<Type>(find_parameter("PARAMETER_MATRIX", name, 2, &values));
}

template <class Type>
array<Type> Declare<Type>::grid(const char* name, const Shape& extents) {
  const Shaped<Type> values = constant_start(name, extents, Type(0));
  return grid_from<Type>(find_parameter("PARAMETER_ARRAY", name, abi::any_rank, extents.empty() ? nullptr : &values));
}

template <class Type>
vector<Type> Declare<Type>::indicator(const char* name, Index size) {
  if (!is_input(name)) return {};
  const vector<Type> given = column(name);
  if (given.size() > 4 * size || (size > 0 && given.size() % size != 0))
    fail_sizes((std::string("the indicator ") + name).c_str(), {size, 1}, extent(given));
  return given;
}

Members::Members()
    : data(current_host().all_data), parameters(current_host().all_parameters), do_simulate(simulating()) {}

void mark_random(const char* name) { require(current_host().mark_random(current_host().self, name)); }
void mark_updatable(const char* name) { require(current_host().mark_updatable(current_host().self, name)); }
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

void report(const char* name, SEXP value) {
  if (value && current_run().task != abi::Task::record)
    require(current_host().report(current_host().self, name, value));
}

template struct Data<int>;
template struct Data<double>;
template struct Data<Taped>;
template struct Declare<double>;
template struct Declare<Taped>;

}  // namespace tmbpy::model
