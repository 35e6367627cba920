// Variances of sparse combinations, from the entries of H^-1 on the pattern of H's factor.
#pragma once

#include <span>
#include <vector>

#include "core/linalg/sparse_cholesky.hpp"

namespace tmbpy {

// The factor must outlive this, unchanged.
class SelectedInverse {
 public:
  explicit SelectedInverse(const SparseCholesky& factor);

  // x' H^-1 x for a sparse x, in time that does not grow with H unless it has to.
  double quadratic_form(std::span<const int> variables, std::span<const double> values);

 private:
  double sparse_quadratic_form(std::span<const int> variables, std::span<const double> values);
  double quadratic_form_by_solve(std::span<const int> variables, std::span<const double> values);

  const FactorPattern& pattern_;
  const std::vector<double>& factor_;
  SparseCholesky::DenseInverse dense_;
  std::vector<double> inverse_, solution_;
  std::vector<char> reached_;
};

}  // namespace tmbpy
