// The dense algebra on each instruction set, held to Eigen's on blocks of random shape.
#include "core/linalg/blas.hpp"

#include <Eigen/LU>
#include <random>

#include "harness.hpp"

namespace {

using namespace tmbpy;
using blas::Index;

// A matrix inside a larger one, stored either way round. The NaNs around it show a stray read or write.
struct Operand {
  Operand(const Matrix& values, bool transposed)
      : storage(Matrix::Constant(values.rows() + values.cols() + 3, values.rows() + values.cols() + 3, NAN)),
        view((transposed ? blas::Out(storage).transpose() : storage).block(1, 2, values.rows(), values.cols())) {
    blas::copy(values, view);
  }

  void expect_equal(const Matrix& expected, const std::string& what) const {
    for (Index j = 0; j < view.columns; j++)
      for (Index i = 0; i < view.rows; i++) expect_near(view(i, j), expected(i, j), 1e-9, what);
    expect(storage.array().isFinite().count() == expected.array().isFinite().count(), what + " wrote outside");
  }

  Matrix storage;
  blas::Out view;
};

struct Draws {
  Index size() { return rng() % (rng() % 8 == 0 ? 300 : rng() % 2 ? 40 : 4); }
  bool coin() { return rng() % 2; }
  Matrix matrix(Index rows, Index columns) {
    return Matrix::NullaryExpr(rows, columns, [&] { return std::uniform_real_distribution(-1.0, 1.0)(rng); });
  }

  std::mt19937 rng;
};

void for_cases(int count, const std::function<void(Draws&)>& check) {
  const blas::Loops* chosen = blas::loops;
  for (const auto& available : blas::available_loops()) {
    blas::loops = available.loops;
    Draws draws;
    for (int i = 0; i < count; i++) check(draws);
  }
  blas::loops = chosen;
}

Matrix above_diagonal_from(const Matrix& upper, Matrix lower) {
  lower.triangularView<Eigen::StrictlyUpper>() = upper;
  return lower;
}

const Test multiplies("dense products equal Eigen's", [] {
  for_cases(400, [](Draws& draws) {
    const Index rows = draws.size(), columns = draws.size(), depth = draws.size();
    const bool weighted = draws.coin(), adds = draws.coin(), lower = draws.coin();
    const Matrix a = draws.matrix(rows, depth), b = draws.matrix(depth, columns), w = draws.matrix(depth, 1);
    const Matrix c = adds ? draws.matrix(rows, columns) : Matrix::Constant(rows, columns, NAN);
    Matrix expected = -1.5 * (weighted ? Matrix(a * w.asDiagonal()) : a) * b;
    if (adds) expected += 0.5 * c;
    const Operand left(a, draws.coin()), right(b, draws.coin()), result(c, draws.coin());
    (lower ? blas::multiply_lower : blas::multiply)(-1.5, left.view, right.view, adds ? 0.5 : 0, result.view,
                                                    weighted ? w.data() : nullptr);
    result.expect_equal(lower ? above_diagonal_from(c, expected) : expected, "product");
  });
});

const Test solves("a triangular solve undoes the product, and reads only its triangle", [] {
  for_cases(150, [](Draws& draws) {
    const Index size = draws.size();
    const bool lower = draws.coin(), unit = draws.coin();
    Matrix t = above_diagonal_from(Matrix::Zero(size, size), draws.matrix(size, size) / std::sqrt(size));
    t.diagonal() = unit ? Vector::Ones(size).eval() : Vector::LinSpaced(size, 1, 2).eval();
    Matrix stored = above_diagonal_from(Matrix::Constant(size, size, NAN), t);
    if (unit) stored.diagonal().setConstant(NAN);
    if (!lower) t.transposeInPlace(), stored.transposeInPlace();
    const Matrix x = draws.matrix(size, draws.size());
    const Operand triangle(stored, draws.coin()), result(t * x, draws.coin());
    blas::solve_triangular(triangle.view, lower ? blas::Triangle::lower : blas::Triangle::upper, result.view,
                           unit ? blas::Diagonal::unit : blas::Diagonal::stored);
    result.expect_equal(x, "solution");
  });
});

const Test factors("the dense factor and inverse are right, or refused", [] {
  for_cases(60, [](Draws& draws) {
    const Index size = draws.size();
    Matrix root = above_diagonal_from(Matrix::Zero(size, size), draws.matrix(size, size) / std::sqrt(size));
    root.diagonal() = Vector::LinSpaced(size, 1, 2);
    const Matrix unread = Matrix::Constant(size, size, NAN);
    Matrix a = root * root.transpose();
    const Operand factor(above_diagonal_from(unread, a), false), inverse(above_diagonal_from(unread, a), false);
    Vector pivots = Vector::Zero(size);
    expect(blas::ldl(factor.view, pivots.data()) == size, "a positive definite matrix was refused");
    Matrix scaled = root * root.diagonal().cwiseInverse().asDiagonal();
    scaled.diagonal() = root.diagonal().cwiseAbs2();
    factor.expect_equal(above_diagonal_from(unread, scaled), "factor");
    expect_near(blas::invert_positive_definite(inverse.view), 2 * root.diagonal().array().log().sum(), 1e-10,
                "log det");
    if (size == 0) return;
    inverse.expect_equal(a.inverse(), "inverse");
    const Index spoilt = draws.rng() % size;
    a(spoilt, spoilt) -= 1.01 * std::pow(root(spoilt, spoilt), 2);
    expect(blas::ldl(Matrix(a), pivots.setZero().data()) == spoilt, "the wrong pivot failed");
    expect(std::isnan(blas::invert_positive_definite(a)), "indefinite, but accepted");
  });
});

const Test pivots("LU gives Eigen's inverse and determinant", [] {
  for_cases(60, [](Draws& draws) {
    const Index size = 1 + draws.size();
    Matrix a = draws.matrix(size, size) / std::sqrt(size);
    a.rowwise().reverse().diagonal().array() += 2;
    const blas::LU lu(a);
    expect_near(lu.sign() * std::exp(lu.log_abs_determinant()) / a.determinant(), 1, 1e-10, "determinant");
    const Operand inverse(a, draws.coin());
    lu.invert(inverse.view);
    inverse.expect_equal(a.inverse(), "inverse");
    a.col(draws.rng() % size).setZero();
    expect(blas::LU(a).sign() == 0 && blas::LU(a).log_abs_determinant() == -INFINITY, "singular, but not seen to be");
  });
});

}  // namespace
