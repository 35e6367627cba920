// The inverse Y of a matrix A, with its determinant: dY = -Y dA Y, and d log|det A| = trace(Y dA).
#include "core/blocks/blocks.hpp"
#include "core/linalg/blas.hpp"
#include "math/dense.hpp"

namespace tmbpy {
namespace {

class Inverse : public BlockOperator {
 public:
  Inverse(int n, bool positive_definite)
      : BlockOperator({n * n, 0}, n * n + 2, 0.05 * n * n * (n + 50)), n_(n), positive_definite_(positive_definite) {}

  std::string name() const override { return "inverse, " + std::to_string(n_) + " x " + std::to_string(n_); }

  void value(Operands x, double* y) const override {
    auto inverse = Matrix::Map(y, n_, n_);
    double &log_abs = y[inverse.size()], sign = 1;
    if (positive_definite_) {
      inverse = square(x[0]);
      if (std::isnan(log_abs = blas::invert_positive_definite(inverse))) inverse.setConstant(NAN);
    } else {
      const blas::LU factors(square(x[0]));
      factors.invert(inverse);
      log_abs = factors.log_abs_determinant();
      sign = factors.sign();
    }
    y[inverse.size() + 1] = sign * std::exp(log_abs);
  }

  void reverse(Operands, const double* y, const double* dy, std::array<double*, 2> dx) const override {
    const auto transposed = square(y).transpose();
    const auto last = transposed.size();
    Matrix pulled = (dy[last] + mulz(dy[last + 1], y[last + 1])) * transposed;
    if (!square(dy).isZero(0)) subtract_sandwich(transposed, square(dy), pulled);
    auto total = Matrix::Map(dx[0], n_, n_);
    if (positive_definite_) {
      pulled.diagonal() /= 2;
      total.triangularView<Eigen::Lower>() += pulled + pulled.transpose();
    } else {
      total += pulled;
    }
  }

  void tangent(Operands, const double* y, Operands dx, double* dy) const override {
    const Matrix change = positive_definite_ ? Matrix(square(dx[0]).selfadjointView<Eigen::Lower>()) : square(dx[0]);
    subtract_sandwich(square(y), change, Matrix::Map(dy, n_, n_));
    const double trace = square(y).transpose().cwiseProduct(change).sum();
    dy[change.size()] += trace;
    dy[change.size() + 1] += mulz(trace, y[change.size() + 1]);
  }

  Symbols expand(Graph&, std::array<Symbols, 2> x) const override {
    Symbols& y = x[0];
    const auto [log_abs, determinant] =
        positive_definite_ ? dense::invert_positive_definite(y.data(), n_) : dense::invert(y.data(), n_);
    y.insert(y.end(), {log_abs, determinant});
    return y;
  }

 private:
  Eigen::Map<const Matrix> square(const double* values) const { return {values, n_, n_}; }

  void subtract_sandwich(blas::In outer, blas::In middle, blas::Out total) const {
    Matrix half(n_, n_);
    blas::multiply(1, outer, middle, 0, half);
    blas::multiply(-1, half, outer, 1, total);
  }

  int n_;
  bool positive_definite_;
};

}  // namespace

BlockPointer make_inverse(const abi::Block& block) {
  return std::make_shared<Inverse>(block.rows, block.kind == abi::Block::Kind::positive_definite_inverse);
}

}  // namespace tmbpy
