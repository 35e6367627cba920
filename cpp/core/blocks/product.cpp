// Matrix products. A matrix of data stays inside the operator, so it takes neither nodes nor slots.
#include <functional>

#include "core/blocks/blocks.hpp"
#include "core/linalg/blas.hpp"
#include "math/dense.hpp"

namespace tmbpy {
namespace {

class Gram : public BlockOperator {
 public:
  explicit Gram(std::shared_ptr<const Matrix> design)
      : BlockOperator({static_cast<int>(design->rows()), 0}, static_cast<int>(design->cols() * design->cols()),
                      static_cast<double>(design->size()) * (0.3 + 0.02 * static_cast<double>(design->cols()))),
        design_(std::move(design)) {}

  std::string name() const override { return "weighted cross-product"; }

  void value(Operands x, double* y) const override { add_gram(x[0], 0, y); }
  void tangent(Operands, const double*, Operands dx, double* dy) const override { add_gram(dx[0], 1, dy); }

  void reverse(Operands, const double*, const double* dy, std::array<double*, 2> dx) const override {
    const Matrix& z = *design_;
    const Matrix seed = Matrix::Map(dy, z.cols(), z.cols()).triangularView<Eigen::Lower>();
    constexpr Eigen::Index band = 256;
    Matrix pulled(band, z.cols());
    for (Eigen::Index first = 0; first < z.rows(); first += band) {
      const Eigen::Index count = std::min(band, z.rows() - first);
      blas::multiply(1, z.middleRows(first, count), seed, 0, pulled.topRows(count));
      for (Eigen::Index j = 0; j < z.cols(); j++)
        Vector::Map(dx[0] + first, count) += pulled.col(j).head(count).cwiseProduct(z.col(j).segment(first, count));
    }
  }

 private:
  void add_gram(const double* weights, double keep, double* total) const {
    const Matrix& z = *design_;
    blas::multiply_lower(1, z.transpose(), z, keep, Matrix::Map(total, z.cols(), z.cols()), weights);
  }

  std::shared_ptr<const Matrix> design_;
};

class Product : public BlockOperator {
 public:
  explicit Product(const abi::Block& shape)
      : BlockOperator({shape.inner * shape.cols, shape.data ? 0 : shape.rows * shape.inner}, shape.rows * shape.cols,
                      shape.rows * (0.2 + 0.04 * shape.cols) * shape.inner),
        rows_(shape.rows),
        inner_(shape.inner),
        cols_(shape.cols) {
    if (shape.data) data_ = std::make_shared<Matrix>(Matrix::Map(shape.data, rows_, inner_));
  }

  std::string name() const override {
    return "matrix product, " + std::to_string(rows_) + " x " + std::to_string(inner_) + " x " + std::to_string(cols_);
  }

  void value(Operands x, double* y) const override { blas::multiply(1, left(x), right(x), 0, result(y)); }

  void reverse(Operands x, const double*, const double* dy, std::array<double*, 2> dx) const override {
    const auto seed = Matrix::Map(dy, rows_, cols_);
    blas::multiply(1, left(x).transpose(), seed, 1, Matrix::Map(dx[0], inner_, cols_));
    if (!has_data()) blas::multiply(1, seed, right(x).transpose(), 1, Matrix::Map(dx[1], rows_, inner_));
  }

  void tangent(Operands x, const double*, Operands dx, double* dy) const override {
    blas::multiply(1, left(x), right(dx), 1, result(dy));
    if (!has_data()) blas::multiply(1, left(dx), right(x), 1, result(dy));
  }

  Symbols expand(Graph&, std::array<Symbols, 2> x) const override {
    if (has_data()) x[1].assign(data_->data(), data_->data() + data_->size());
    Symbols y(result_size);
    dense::multiply(x[1].data(), x[0].data(), rows_, inner_, cols_, y.data(), std::mem_fn(&Recorded::is_zero));
    return y;
  }

  bool expands_cheaply() const override { return rows_ == 1 || cols_ == 1; }

  std::optional<LinearMap> linear_map() const override {
    if (!has_data() || cols_ > 1) return {};
    return LinearMap{data_->data(), std::make_shared<Gram>(data_)};
  }

 private:
  bool has_data() const { return data_ != nullptr; }
  blas::In left(Operands x) const { return Matrix::Map(has_data() ? data_->data() : x[1], rows_, inner_); }
  blas::In right(Operands x) const { return Matrix::Map(x[0], inner_, cols_); }
  blas::Out result(double* y) const { return Matrix::Map(y, rows_, cols_); }

  int rows_, inner_, cols_;
  std::shared_ptr<const Matrix> data_;
};

}  // namespace

BlockPointer make_product(const abi::Block& block) { return std::make_shared<Product>(block); }

}  // namespace tmbpy
