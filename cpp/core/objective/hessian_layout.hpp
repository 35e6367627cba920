// Where the Hessian in the random effects has nonzeros, and where a program leaves their values.
#pragma once

#include <memory>

#include "core/linalg/factor_pattern.hpp"
#include "core/linalg/low_rank.hpp"
#include "core/program/derive.hpp"

namespace tmbpy {

struct HessianLayout {
  HessianLayout() = default;
  // The diagonal is complete: an entry that no term touches reads the slot `zero`.
  HessianLayout(const std::vector<HessianEntry>& found, const Cut& cut, const std::vector<int>& random, Slot zero);

  // The diagonal comes first, and the border last.
  std::vector<MatrixEntry> entries;
  std::vector<Slot> hessian;
  std::shared_ptr<const FactorPattern> pattern;
  std::shared_ptr<const Border> border;  // null without wide sums
};

}  // namespace tmbpy
