#include "core/sample/whitening.hpp"

namespace tmbpy {

Whitening::Whitening(FixedMap fixed_map, Laplace& marginal)
    : fixed_map_(std::move(fixed_map)),
      conditional_(marginal.conditional(fixed_map_->centre()).value()),
      slopes_(conditional_->slopes * fixed_map_->root()),
      fixed_(marginal.fixed()),
      random_(marginal.random()) {}

void Whitening::add_mode(const Vector& y, Vector& effects) const {
  effects += conditional_->mode;
  for (int j = 0; j < y.size(); j++) effects += y[j] * slopes_.col(j);
  for (const auto& [j, k, shift] : bends) effects += y[j] * y[k] * shift;
}

double Whitening::apply(const Vector& z, Vector& x) {
  if (!fixed_map_) {
    x = z;
    return 0;
  }
  double log_jacobian = fixed_map_->apply(z.head(fixed_map_->size()));
  if (!conditional_) {
    x = fixed_map_->fixed();
    return log_jacobian;
  }
  random_part_ = z.tail(std::ssize(random_));
  if (spreads) {
    stretch_.noalias() = *spreads * fixed_map_->y();
    log_jacobian += stretch_.sum();
    stretch_ = stretch_.array().exp();
    stretched_ = random_part_ = random_part_.cwiseProduct(stretch_);
  }
  conditional_->precision.solve_root(random_part_);
  add_mode(fixed_map_->y(), random_part_);
  x.resize(z.size());
  scatter(fixed_map_->fixed(), fixed_, x);
  scatter(random_part_, random_, x);
  return log_jacobian;
}

void Whitening::pull_back(const Vector& gradient, Vector& z_gradient) {
  if (!fixed_map_) {
    z_gradient = gradient;
    return;
  }
  if (!conditional_) return fixed_map_->pull_back(gradient, z_gradient.setZero(gradient.size()));

  z_gradient.resize(gradient.size());
  const Vector& y = fixed_map_->y();
  auto in_y = z_gradient.head(y.size()), in_v = z_gradient.tail(std::ssize(random_));
  in_v = gather(gradient, random_);
  in_y = slopes_.transpose().lazyProduct(in_v);
  for (const auto& [j, k, shift] : bends) {
    const double slope = shift.dot(in_v);
    in_y[j] += slope * y[k];
    in_y[k] += slope * y[j];
  }
  conditional_->precision.solve_root_transposed(in_v);
  if (spreads) {
    random_part_ = in_v.array() * stretched_.array() - 1;
    in_y += spreads->transpose().lazyProduct(random_part_);
    in_v.array() *= stretch_.array();
  }
  fixed_part_ = gather(gradient, fixed_);
  fixed_map_->pull_back(fixed_part_, in_y);
}

Vector Whitening::invert(const Vector& x) {
  if (!fixed_map_) return x;
  if (!conditional_) return fixed_map_->invert(x);
  const Vector head = fixed_map_->invert(gather(x, fixed_));
  fixed_map_->apply(head);
  Vector gap = -gather(x, random_);
  add_mode(fixed_map_->y(), gap);
  Vector v = -conditional_->precision.multiply_root(gap);
  if (spreads) v.array() /= (*spreads * fixed_map_->y()).array().exp();
  Vector z(x.size());
  z << head, v;
  return z;
}

}  // namespace tmbpy
