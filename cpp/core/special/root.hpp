// The root of an increasing function, by proposed steps that are kept within a shrinking bracket.
#pragma once

#include <cmath>

namespace tmbpy::special {

struct RootStep {
  double residual;  // only its sign is used
  double step;
  bool is_last;  // after this step, the error is below rounding
};

// Returns an end of the bracket if the root lies beyond it, and NaN if the function is.
template <class Propose>
double find_root(Propose propose, double start, double low, double high) {
  double x = std::fmin(std::fmax(start, low), high);
  for (int i = 0; i < 200; i++) {
    const RootStep proposal = propose(x);
    const double next = x + proposal.step;
    if (std::isnan(proposal.residual)) return NAN;
    if (proposal.residual == 0) return x;
    if (proposal.is_last || next == x) return next;
    (proposal.residual < 0 ? low : high) = x;
    // Once the search is slow, every other step bisects.
    x = next > low && next < high && (i < 10 || i % 2) ? next : 0.5 * (low + high);
    if (x == low || x == high) return x;
  }
  return x;
}

}  // namespace tmbpy::special
