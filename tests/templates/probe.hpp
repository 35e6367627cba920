// Wraps a template's named cases in one objective, for probes.py. A case has the arguments p, which depend on the
// random effects only if `mixed`, and q, which always do.
#include <TMB.hpp>

template <class Type>
struct Probe {
  // Adds results, by columns.
  Probe& operator<<(const Type& x) { return results.push_back(x), *this; }
  template <class Expression>
  Probe& operator<<(const Eigen::DenseBase<Expression>& x) {
    return add(x.derived().matrix());
  }
  Probe& operator<<(const Eigen::SparseMatrix<Type>& x) { return add(matrix<Type>(x)); }
  Probe& add(const matrix<Type>& x) { return results.insert(results.end(), x.data(), x.data() + x.size()), *this; }

  std::string name;
  vector<Type> p, q;
  std::vector<Type> results = {};
};

template <class Type>
void run(Probe<Type>& out, const vector<Type>& p, const vector<Type>& q);
#define CASE(label) if (out.name == #label)

template <class Type>
matrix<Type> wave(int rows, int cols, const vector<Type>& p) {
  matrix<Type> a(rows, cols);
  for (int j = 0; j < cols; j++)
    for (int i = 0; i < rows; i++) a(i, j) = sin(1 + 0.9 * i + 1.7 * j + 0.37 * i * j + p((i + j) % 3));
  return a;
}

template <class Type>
matrix<Type> covariance(int n, const vector<Type>& p) {
  matrix<Type> a(n, n);
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a(i, j) = exp(p(1) - std::abs(i - j) * exp(p(0))) + (i == j) * exp(p(2) - 0.1 * i);
  return a;
}

// Sparse and positive definite, with a factor that fills in.
template <class Type>
Eigen::SparseMatrix<Type> band(int n, const vector<Type>& p) {
  matrix<Type> a(n, n);
  for (int i = 0; i < n; i++) {
    a(i, i) = 2.5 + 0.1 * i + exp(p(0));
    if (i >= 1) a(i, i - 1) = a(i - 1, i) = -invlogit(p(1));
    if (i >= 3) a(i, i - 3) = a(i - 3, i) = 0.2 * tanh(p(2));
  }
  return tmbutils::asSparseMatrix(a);
}

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_STRING(name);
  DATA_INTEGER(mixed);
  DATA_SCALAR(scale);
  PARAMETER_VECTOR(a, 3);
  PARAMETER_VECTOR(u, 3);
  RANDOM_EFFECT(u);

  Probe<Type> out{name, a + Type(mixed) * u, a + u};
  run(out, out.p, out.q);
  vector<Type> results = out.results;
  REPORT(results);
  ADREPORT(results);

  Type total = 0;
  for (int i = 0; i < results.size(); i++) total += cos(i + 1.0) * results(i);
  return exp(0.3 * u.sum()) * total / scale + 10.0 * ((a - 0.2) * (a - 0.2) + u * u).sum();
}
