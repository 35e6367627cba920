// The sweeps of thin_columns.hpp for the other columns, a dense front at a time.
#pragma once

#include "core/linalg/factor_pattern.hpp"

namespace tmbpy::fronts {

int factorize(const FactorPattern& pattern, double* factor, double* pivots, double* workspace);

void forward(const FactorPattern& pattern, const double* factor, double* x, double* workspace);
void backward(const FactorPattern& pattern, const double* factor, double* x, double* workspace);

void invert(const FactorPattern& pattern, const double* factor, double* inverse, double* workspace);
void pull_back(const FactorPattern& pattern, const double* factor, double* gradient, double* workspace);

}  // namespace tmbpy::fronts
