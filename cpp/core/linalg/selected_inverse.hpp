// The entries of H^-1 on the pattern of H's factor, by Takahashi's recurrence, at the cost of two factorisations.
#pragma once

#include <span>
#include <vector>

#include "core/linalg/sparse_cholesky.hpp"

namespace tmbpy {

// The factor must outlive this, unchanged.
class SelectedInverse {
 public:
  explicit SelectedInverse(const SparseCholesky& factor);

  // At one of the entries that the pattern was built from.
  double at_entry(int entry) const { return inverse_[pattern_.entry_positions[entry]]; }
  // x' H^-1 x for a sparse x, in time that does not grow with H unless it has to.
  double quadratic_form(std::span<const int> variables, std::span<const double> values);

 private:
  void multiply_trailing_block(int begin, int end);
  double quadratic_form_by_solve(std::span<const int> variables, std::span<const double> values);

  const FactorPattern& pattern_;
  const std::vector<double>& factor_;
  std::vector<double> inverse_, solution_;
  std::vector<char> reached_;
};

}  // namespace tmbpy
