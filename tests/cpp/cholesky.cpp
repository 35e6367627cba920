// The sparse factor and its selected inverse, held to Eigen's dense ones on random patterns.
#include <sys/resource.h>

#include <Eigen/Dense>
#include <numbers>
#include <random>

#include "core/linalg/ordering.hpp"
#include "core/linalg/selected_inverse.hpp"
#include "core/linalg/separator.hpp"
#include "harness.hpp"

namespace {

using namespace tmbpy;

// Whether i > j are coupled, in the shapes that lead to each kind of column and front.
std::function<bool(int, int)> random_shape(int kind, int size, std::mt19937& rng) {
  const int k = 1 + static_cast<int>(rng() % 30), side = 1 + static_cast<int>(std::sqrt(size));
  const auto chance = [&rng](double p) { return std::bernoulli_distribution(p)(rng); };
  switch (kind) {
    case 0:  // a band
      return [=](int i, int j) { return i - j <= k; };
    case 1:  // blocks
      return [=](int i, int j) { return i / k == j / k; };
    case 2:  // an arrow
      return [=](int i, int j) { return j < 2 * k ? chance(0.95) : k % 2 && i / 2 == j / 2; };
    case 3:  // crossed effects
      return [=](int i, int j) { return j < size / 2 && (i < size / 2 || chance(0.01 * k)); };
    case 4:  // a grid
      return [=](int i, int j) { return i / side - j / side + std::abs(i % side - j % side) <= 1 + k % 3; };
    default: return [=](int, int) { return chance(std::pow(0.5, k % 8)); };
  }
}

// Its least eigenvalue is `shift`.
struct Case {
  Case(unsigned seed, double shift)
      : rng(seed), size(1 + static_cast<int>(rng() % (seed % 5 ? 70 : 200))), dense(Matrix::Zero(size, size)) {
    const auto coupled = random_shape(seed % 8, size, rng);
    for (int i = 0; i < size; i++)
      for (int j = 0; j < i; j++)
        if (coupled(i, j)) {
          entries.push_back(rng() % 2 ? MatrixEntry{i, j} : MatrixEntry{j, i});
          dense(i, j) = dense(j, i) = std::normal_distribution()(rng);
        }
    dense.diagonal().setConstant(shift - dense.selfadjointView<Eigen::Lower>().eigenvalues()[0]);
    for (int i = 0; i < size; i++) entries.push_back({i, i});
    std::ranges::shuffle(entries, rng);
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
  for (unsigned seed = 0; seed < 200; seed++) {
    const Case c(seed, 0.5);
    SparseCholesky factor = c.analysed();
    expect(factor.factorize(c.values), "a positive definite matrix was refused");
    expect_near(factor.log_determinant(), 2 * c.dense.llt().matrixLLT().diagonal().array().log().sum(), 1e-10,
                "log determinant");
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
  for (unsigned seed = 0; seed < 200; seed++) {
    Case c(seed, 0.5);
    SparseCholesky factor = c.analysed();
    factor.factorize(c.values);
    SelectedInverse selected(factor);
    const Matrix inverse = c.dense.inverse();
    std::vector<double> gradient(c.entries.size());
    factor.log_determinant_gradient(gradient);
    for (std::size_t k = 0; k < gradient.size(); k++) {
      const auto [i, j] = c.entries[k];
      expect_near(gradient[k], (i == j ? 1 : 2) * inverse(i, j), 1e-11, "gradient of the log determinant");
    }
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
  for (unsigned seed = 0; seed < 200; seed++) {
    Case c(seed, 0.5);
    SparseCholesky factor = c.analysed();
    const auto weights = Vector::LinSpaced(std::ssize(factor.values()), 1, 50).array().sin().matrix().eval();
    const auto direction = Vector::LinSpaced(std::ssize(c.values), 1, 1000).array().cos().matrix().normalized().eval();
    const auto weighted_sum = [&](double step) {
      Vector::Map(c.values.data(), direction.size()) += step * direction;
      factor.factorize(c.values);
      return weights.dot(Vector::Map(factor.values().data(), weights.size()));
    };
    const double above = weighted_sum(1e-5), below = weighted_sum(-2e-5);
    weighted_sum(1e-5);
    std::vector<double> gradient(weights.begin(), weights.end());
    factor.pull_back(gradient);
    expect_near(direction.dot(gather(gradient, factor.pattern().entry_positions)), (above - below) / 2e-5, 1e-6,
                "slope");
  }
});

const Test refuses("an indefinite matrix gives a direction of negative curvature", [] {
  for (unsigned seed = 0; seed < 200; seed++) {
    const Case c(seed, -0.1);
    SparseCholesky factor = c.analysed();
    expect(!factor.factorize(c.values) && factor.failed_pivot() < 0, "an indefinite matrix was accepted");
    const Vector direction = factor.failed_direction();
    expect_near(direction.dot(c.dense * direction), factor.failed_pivot(), 1e-10 * direction.squaredNorm(),
                "curvature");
  }
});

const Test recovers("a value that is not finite fails, and leaves nothing behind", [] {
  for (unsigned seed = 0; seed < 200; seed++) {
    Case c(seed, 0.5);
    SparseCholesky factor = c.analysed(), fresh = factor;
    std::vector<double> spoilt = c.values;
    spoilt[c.rng() % spoilt.size()] = seed % 3 ? NAN : INFINITY;
    expect(!factor.factorize(spoilt), "it was accepted");
    expect(factor.factorize(c.values) && fresh.factorize(c.values) && factor.values() == fresh.values(), "it stayed");
  }
});

const Test counts("the tree and the column counts equal those of a dense elimination", [] {
  for (unsigned seed = 0; seed < 200; seed++) {
    Case c(seed, 0.5);
    std::vector<int> order(c.size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, c.rng);
    const Elimination e = eliminate(Adjacency(c.size, c.entries), order);
    Eigen::ArrayXXi filled = (c.dense(e.original, e.original).array() != 0).cast<int>();
    for (int j = 0; j < c.size; j++) {
      int parent = -1;
      for (int i = c.size; --i > j;)
        if (filled(i, j)) parent = i;
      expect(e.parent[j] == parent && e.below[j] == filled.col(j).tail(c.size - j - 1).sum(), "they differ");
      if (parent >= 0) filled.col(parent) = filled.col(parent).max(filled.col(j));
    }
  }
});

const Test separates("no edge crosses a separator", [] {
  for (unsigned seed = 0; seed < 200; seed++) {
    const Case c(seed, 0.5);
    const std::vector<Part> parts = find_separator(Adjacency(c.size, c.entries));
    for (const auto [i, j] : c.entries)
      expect(parts[i] == parts[j] || parts[i] == separator || parts[j] == separator, "one does");
  }
});

const Test keeps_thin("blocks, bands and arrows have no fill", [] {
  const int size = 3000;
  for (const auto& neighbours : std::vector<std::function<std::vector<int>(int)>>{
           [](int i) { return std::vector{i - 1, i - 2}; }, [](int i) { return std::vector{i - 1000, i - 2000}; },
           [](int i) { return i > 1 ? std::vector{0, 1} : std::vector{i - 1}; }}) {
    std::vector<MatrixEntry> entries;
    for (int i = 0; i < size; i++)
      for (const int j : neighbours(i))
        if (j >= 0) entries.push_back({i, j});
    const FactorPattern pattern(size, entries);
    expect(pattern.rows.size() == entries.size() + size && pattern.fronts.empty(), "there is some");
  }
});

// Two separate cubes of 18^3 points, each point coupled to its six neighbours, and all to one more variable.
const Test dissects("a large grid is dissected, and its determinant is the product of its known eigenvalues", [] {
  const int side = 18, cube = side * side * side, size = 2 * cube + 1;
  std::vector<MatrixEntry> entries{{2 * cube, 2 * cube}};
  std::vector<double> values{1};
  double expected = 0;
  for (int i = 0; i < 2 * cube; i++) {
    double eigenvalue = 6;
    for (const int step : {1, side, side * side}) {
      eigenvalue -= 2 * std::cos((i / step % side + 1) * std::numbers::pi / (side + 1));
      if (i / step % side > 0) entries.push_back({i, i - step}), values.push_back(-1);
    }
    expected += std::log(eigenvalue);
    entries.insert(entries.end(), {{i, i}, {i, 2 * cube}});
    values.insert(values.end(), {6, 0});
  }
  SparseCholesky factor(std::make_shared<FactorPattern>(size, entries));
  expect(factor.factorize(values), "it was refused");
  expect_near(factor.log_determinant(), expected, 1e-8, "log determinant");
  std::vector<double> gradient(values.size());
  factor.log_determinant_gradient(gradient);
  expect_near(std::inner_product(values.begin(), values.end(), gradient.begin(), 0.0), size, 1e-7, "trace of H^-1 H");
  const Adjacency graph(size, entries);
  expect(choose_elimination(graph).multiplications() < 0.8 * eliminate(graph, minimum_degree(graph)).multiplications(),
         "it costs nearly as much as by minimum degree");
});

#ifndef TMBPY_SANITIZED  // a sanitiser needs terabytes of address space
const Test limits("a factor that cannot fit is refused, with its size", [] {
  // A random graph has no good order: many of its variables end in one dense block.
  const int size = 60'000;
  std::mt19937 rng;
  std::vector<MatrixEntry> entries;
  for (int i = 3; i < size; i++)
    for (int third = 0; third < 3; third++) entries.push_back({i, static_cast<int>(rng() % (i / 3)) * 3 + third});
  rlimit before;
  getrlimit(RLIMIT_AS, &before);
  rlimit lowered{500'000'000, before.rlim_max};
  setrlimit(RLIMIT_AS, &lowered);
  getrlimit(RLIMIT_AS, &lowered);
  if (lowered.rlim_cur == before.rlim_cur) return;  // macOS and emulators may not allow it
  std::string message;
  try {
    FactorPattern(size, entries);
  } catch (const std::exception& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_AS, &before);
  expect(message.find("60000 random effects") != message.npos && message.find("0.5 GB") != message.npos,
         "got: " + message);
});
#endif

}  // namespace
