// The sparse factor's sweeps over its thin columns, one at a time. fronts.hpp has the same for the others.
#pragma once

#include "core/linalg/factor_pattern.hpp"

namespace tmbpy::thin_columns {

// On entry `pivots` holds what each must exceed. Returns the column at which it stopped.
int factorize(const FactorPattern& pattern, double* factor, double* pivots);

// x = L^-1 x and x = L'^-1 x. The latter serves for any number of first columns, thin or not, and also writes
// their part of x to `result` in the original order.
void forward(const FactorPattern& pattern, const double* factor, double* x);
void backward(const FactorPattern& pattern, int columns, const double* factor, double* x, double* result);

// Both need the later columns done. The gradient comes in L and D, and leaves in the symmetric H.
void invert(const FactorPattern& pattern, const double* factor, double* inverse);
void pull_back(const FactorPattern& pattern, const double* factor, double* gradient);

}  // namespace tmbpy::thin_columns
