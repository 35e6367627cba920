// Matrix products. A matrix of data stays inside the operator, so it takes neither nodes nor slots.
#include "core/blocks/blocks.hpp"
#include "core/linalg/blas.hpp"
#include "math/dense.hpp"

namespace tmbpy {
namespace {

class Product : public BlockOperator {
 public:
  explicit Product(const abi::Block& shape)
      : BlockOperator({shape.inner * shape.cols, shape.data ? 0 : shape.rows * shape.inner}, shape.rows * shape.cols,
                      shape.rows * (0.2 + 0.04 * shape.cols) * shape.inner),
        rows_(shape.rows),
        inner_(shape.inner),
        cols_(shape.cols) {
    if (shape.data) data_ = Matrix::Map(shape.data, rows_, inner_);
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
    if (has_data()) x[1].assign(data_.data(), data_.data() + data_.size());
    Symbols y(result_size);
    dense::multiply(x[1].data(), x[0].data(), rows_, inner_, cols_, y.data());
    return y;
  }

  bool expands_cheaply() const override { return rows_ == 1 || cols_ == 1; }

 private:
  bool has_data() const { return data_.size() > 0; }
  blas::In left(Operands x) const { return Matrix::Map(has_data() ? data_.data() : x[1], rows_, inner_); }
  blas::In right(Operands x) const { return Matrix::Map(x[0], inner_, cols_); }
  blas::Out result(double* y) const { return Matrix::Map(y, rows_, cols_); }

  int rows_, inner_, cols_;
  Matrix data_;
};

}  // namespace

BlockPointer make_product(const abi::Block& block) { return std::make_shared<Product>(block); }

}  // namespace tmbpy
