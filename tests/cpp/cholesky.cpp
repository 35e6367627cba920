// The sparse factor and its selected inverse, held to Eigen's dense ones on random patterns.
#include <Eigen/Dense>
#include <random>

#include "core/linalg/selected_inverse.hpp"
#include "harness.hpp"

namespace {

using namespace tmbpy;

struct Case {
  Case(unsigned seed, double shift)
      : rng(seed), size(1 + static_cast<int>(rng() % 70)), dense(Matrix::Zero(size, size)) {
    const double density = std::pow(0.5, rng() % 7);
    for (int i = 0; i < size; i++)
      for (int j = 0; j < i; j++)
        if (std::bernoulli_distribution(density)(rng)) {
          entries.push_back({i, j});
          dense(i, j) = dense(j, i) = std::normal_distribution()(rng);
        }
    dense.diagonal().setConstant(shift - dense.selfadjointView<Eigen::Lower>().eigenvalues()[0]);
    for (int i = 0; i < size; i++) entries.push_back({i, i});
    for (const auto [row, column] : entries) values.push_back(dense(row, column));
  }

  SparseCholesky analysed() const { return SparseCholesky(std::make_shared<FactorPattern>(size, entries)); }

  std::mt19937 rng;
  int size;
  Matrix dense;
  std::vector<MatrixEntry> entries;
  std::vector<double> values;
};

const Test solves("the factor solves, and has the right determinant and root", [] {
  for (unsigned seed = 0; seed < 100; seed++) {
    const Case c(seed, 0.5);
    SparseCholesky factor = c.analysed();
    expect(factor.factorize(c.values), "a positive definite matrix was refused");
    expect_near(factor.log_determinant(), std::log(c.dense.determinant()), 1e-10, "log determinant");
    const Vector b = Vector::LinSpaced(c.size, -1, 2);
    Vector x = b, in_two_steps = b;
    factor.solve(x);
    expect_near((c.dense * x - b).norm(), 0, 1e-10, "residual");
    factor.solve_root_transposed(in_two_steps);
    expect_near((factor.multiply_root(x) - in_two_steps).norm(), 0, 1e-10, "product with the root");
    factor.solve_root(in_two_steps);
    expect_near((in_two_steps - x).norm(), 0, 1e-10, "solve by roots");
  }
});

const Test inverts("the selected inverse equals the dense one", [] {
  for (unsigned seed = 0; seed < 100; seed++) {
    Case c(seed, 0.5);
    SparseCholesky factor = c.analysed();
    factor.factorize(c.values);
    SelectedInverse selected(factor);
    const Matrix inverse = c.dense.inverse();
    for (const auto [i, j] : c.entries) {
      const std::vector<int> pair{i, j};
      const std::vector<double> ones(i == j ? 1 : 2, 1);
      const double expected = inverse(i, i) + (i == j ? 0 : inverse(j, j) + 2 * inverse(i, j));
      expect_near(selected.quadratic_form(std::span(pair).first(ones.size()), ones), expected, 1e-11, "entry");
    }
    for (const int stride : {1, 7, 30}) {
      Vector x = Vector::Zero(c.size);
      std::vector<int> variables;
      std::vector<double> weights;
      for (int i = 0; i < c.size; i += stride) weights.push_back(x[variables.emplace_back(i)] = std::sin(i + 1));
      expect_near(selected.quadratic_form(variables, weights), x.dot(inverse * x), 1e-10, "quadratic form");
    }
  }
});

const Test differentiates("the factor's reverse sweep equals its differences", [] {
  for (unsigned seed = 0; seed < 100; seed++) {
    Case c(seed, 0.5);
    SparseCholesky factor = c.analysed();
    const auto weights = Vector::LinSpaced(std::ssize(factor.values()), 1, 50).array().sin().matrix().eval();
    const std::size_t entry = c.rng() % c.values.size();
    const auto weighted_sum = [&](double step) {
      c.values[entry] += step;
      factor.factorize(c.values);
      return weights.dot(Vector::Map(factor.values().data(), weights.size()));
    };
    const double above = weighted_sum(1e-6), below = weighted_sum(-2e-6);
    weighted_sum(1e-6);
    std::vector<double> gradient(weights.begin(), weights.end());
    factor.pull_back(gradient);
    expect_near(gradient[factor.pattern().entry_positions[entry]], (above - below) / 2e-6, 1e-6, "slope");
  }
});

const Test refuses("an indefinite matrix gives a direction of negative curvature", [] {
  for (unsigned seed = 0; seed < 100; seed++) {
    const Case c(seed, -0.1);
    SparseCholesky factor = c.analysed();
    expect(!factor.factorize(c.values) && factor.failed_pivot() < 0, "an indefinite matrix was accepted");
    const Vector direction = factor.failed_direction();
    expect_near(direction.dot(c.dense * direction), factor.failed_pivot(), 1e-10 * direction.squaredNorm(),
                "curvature");
  }
});

}  // namespace
