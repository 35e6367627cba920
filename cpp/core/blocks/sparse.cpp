// Operators on a sparse positive definite matrix, which is given by the values of its entries.
#include <algorithm>
#include <map>

#include "core/blocks/blocks.hpp"
#include "core/blocks/with_gradient.hpp"
#include "core/linalg/sparse_cholesky.hpp"

namespace tmbpy {
namespace {

std::vector<MatrixEntry> entries_of(const abi::Block& block) {
  std::vector<MatrixEntry> entries(block.inner);
  for (int k = 0; k < block.inner; k++) entries[k] = {block.entries[2 * k], block.entries[2 * k + 1]};
  return entries;
}

class SparseLogDeterminant : public WithGradient {
 public:
  SparseLogDeterminant(std::vector<MatrixEntry> entries, std::shared_ptr<const FactorPattern> pattern)
      : WithGradient(static_cast<int>(entries.size()), 1.2 * pattern->cost),
        entries_(std::move(entries)),
        pattern_(std::move(pattern)) {}

  std::string name() const override { return "sparse log determinant, " + std::to_string(pattern_->size()) + " rows"; }

  void value(Operands x, double* y) const override {
    SparseCholesky factor(pattern_);
    if (!factor.factorize({x[0], entries_.size()})) {
      std::fill_n(y, result_size, NAN);
      return;
    }
    y[0] = factor.log_determinant();
    factor.log_determinant_gradient({y + 1, entries_.size()});
  }

  Symbols expand(Graph&, std::array<Symbols, 2> x) const override {
    std::vector<std::map<int, Recorded>> columns(pattern_->size());
    for (std::size_t k = 0; k < entries_.size(); k++) {
      const auto [column, row] =
          std::minmax(pattern_->permuted[entries_[k].row], pattern_->permuted[entries_[k].column]);
      columns[column][row] = x[0][k];
    }
    Recorded total;
    for (int j = 0; j < pattern_->size(); j++) {
      const Recorded pivot = columns[j][j];
      total += log(pivot);
      for (auto upper = std::next(columns[j].begin()); upper != columns[j].end(); ++upper) {
        const Recorded ratio = upper->second / pivot;
        for (auto lower = upper; lower != columns[j].end(); ++lower)
          columns[upper->first][lower->first] -= ratio * lower->second;
      }
      columns[j].clear();
    }
    return {total};
  }

 private:
  std::vector<MatrixEntry> entries_;
  std::shared_ptr<const FactorPattern> pattern_;
};

class SparseRootSolve : public BlockOperator {
 public:
  explicit SparseRootSolve(const abi::Block& block)
      : BlockOperator({block.inner, block.rows * block.cols}, block.rows * block.cols, 0),
        pattern_(std::make_shared<FactorPattern>(block.rows, entries_of(block))) {}

  std::string name() const override { return "sparse draws"; }

  void value(Operands x, double* y) const override {
    SparseCholesky factor(pattern_);
    auto draws = Matrix::Map(y, pattern_->size(), result_size / pattern_->size());
    std::copy_n(x[1], result_size, y);
    if (!factor.factorize({x[0], x[0] + operand_sizes[0]})) return void(draws.setConstant(NAN));
    for (int j = 0; j < draws.cols(); j++) factor.solve_root(draws.col(j));
  }

 private:
  std::shared_ptr<const FactorPattern> pattern_;
};

}  // namespace

BlockPointer make_sparse_log_determinant(const abi::Block& block) {
  std::vector<MatrixEntry> entries = entries_of(block);
  auto pattern = std::make_shared<FactorPattern>(block.rows, entries);
  return std::make_shared<SparseLogDeterminant>(std::move(entries), std::move(pattern));
}

BlockPointer make_sparse_root_solve(const abi::Block& block) { return std::make_shared<SparseRootSolve>(block); }

}  // namespace tmbpy
