#include "core/sample/effect_maps.hpp"

#include "core/error.hpp"

namespace tmbpy {

ExpandedEffects::ExpandedEffects(Laplace& marginal, const Vector& centre, const Matrix& root)
    : conditional_(marginal.conditional(centre).value()),
      slopes_(conditional_.slopes * root),
      random_(marginal.random()) {}

void ExpandedEffects::add_mode(const Vector& y, Vector& effects) const {
  effects += conditional_.mode;
  for (int j = 0; j < y.size(); j++) effects += y[j] * slopes_.col(j);
  for (const auto& [j, k, shift] : bends) effects += y[j] * y[k] * shift;
}

double ExpandedEffects::apply(const Vector& y, const Point& v, Vector& x) {
  double log_jacobian = 0;
  effects_ = v;
  if (spreads) {
    stretch_.noalias() = *spreads * y;
    log_jacobian = stretch_.sum();
    stretch_ = stretch_.array().exp();
    stretched_ = effects_ = v.cwiseProduct(stretch_);
  }
  conditional_.precision.solve_root(effects_);
  add_mode(y, effects_);
  scatter(effects_, random_, x);
  return log_jacobian;
}

void ExpandedEffects::pull_back(const Vector& y, const Vector& gradient, Vector&, Eigen::Ref<Vector> in_y,
                                Eigen::Ref<Vector> in_v) {
  in_v = gather(gradient, random_);
  in_y += slopes_.transpose().lazyProduct(in_v);
  for (const auto& [j, k, shift] : bends) {
    const double slope = shift.dot(in_v);
    in_y[j] += slope * y[k];
    in_y[k] += slope * y[j];
  }
  conditional_.precision.solve_root_transposed(in_v);
  if (!spreads) return;
  effects_ = in_v.array() * stretched_.array() - 1;
  in_y += spreads->transpose().lazyProduct(effects_);
  in_v.array() *= stretch_.array();
}

Vector ExpandedEffects::invert(const Vector& y, const Vector& x) {
  Vector gap = -gather(x, random_);
  add_mode(y, gap);
  Vector v = -conditional_.precision.multiply_root(gap);
  if (spreads) v.array() /= (*spreads * y).array().exp();
  return v;
}

double ExactEffects::apply(const Vector&, const Point& v, Vector& x) {
  fixed_ = gather(x, marginal_.fixed());
  x = marginal_.complete(fixed_);
  const SparseCholesky* factor = marginal_.precision(fixed_);
  if (!factor) return NAN;
  offset_ = v_ = v;
  factor->solve_root(offset_);
  scatter(gather(x, marginal_.random()) + offset_, marginal_.random(), x);
  return -factor->log_determinant() / 2;
}

void ExactEffects::pull_back(const Vector&, const Vector& gradient, Vector& in_fixed, Eigen::Ref<Vector>,
                             Eigen::Ref<Vector> in_v) {
  const Vector in_random = gather(gradient, marginal_.random());
  in_v = in_random;
  const SparseCholesky* factor = marginal_.precision(fixed_);
  if (!factor) return;
  factor->solve_root_transposed(in_v);

  // The offset is L'^-1 D^-1/2 v in the factor's order, and the log Jacobian brings half the log of each pivot.
  const FactorPattern& pattern = factor->pattern();
  std::vector<double> in_factor(pattern.rows.size());
  for (int j = 0; j < pattern.size(); j++) {
    const double pivot = factor->pivots()[j], weight = -in_v[j] * std::sqrt(pivot);
    in_factor[pattern.column_start[j]] = (1 - in_v[j] * v_[j]) / (2 * pivot);
    for (int p = pattern.column_start[j] + 1; p < pattern.column_start[j + 1]; p++)
      in_factor[p] = weight * offset_[pattern.original[pattern.rows[p]]];
  }
  in_fixed += marginal_.pull_back(in_random, std::move(in_factor));
}

Vector ExactEffects::invert(const Vector&, const Vector& x) {
  fixed_ = gather(x, marginal_.fixed());
  const Vector gap = x - marginal_.complete(fixed_);
  const SparseCholesky* factor = marginal_.precision(fixed_);
  if (!factor) throw Error(Error::Kind::input, "a chain cannot begin at its start: " + marginal_.failure());
  return factor->multiply_root(gather(gap, marginal_.random()));
}

}  // namespace tmbpy
