#include "core/sample/whitening.hpp"

namespace tmbpy {

double Whitening::apply(const Vector& z, Vector& x) {
  if (!fixed_map_) {
    x = z;
    return 0;
  }
  const int size = fixed_map_->size();
  const double log_jacobian = fixed_map_->apply(z.head(size));
  if (!effects_) {
    x = fixed_map_->fixed();
    return log_jacobian;
  }
  x.resize(z.size());
  scatter(fixed_map_->fixed(), fixed_, x);
  return log_jacobian +
         std::visit([&](auto& map) { return map.apply(fixed_map_->y(), z.tail(z.size() - size), x); }, *effects_);
}

void Whitening::pull_back(const Vector& gradient, Vector& z_gradient) {
  if (!fixed_map_) {
    z_gradient = gradient;
    return;
  }
  z_gradient.resize(gradient.size());
  auto in_y = z_gradient.head(fixed_map_->size()), in_v = z_gradient.tail(gradient.size() - fixed_map_->size());
  in_y.setZero();
  if (effects_) {
    in_fixed_ = gather(gradient, fixed_);
    std::visit([&](auto& map) { map.pull_back(fixed_map_->y(), gradient, in_fixed_, in_y, in_v); }, *effects_);
  }
  fixed_map_->pull_back(effects_ ? in_fixed_ : gradient, in_y);
}

Vector Whitening::invert(const Vector& x) {
  if (!fixed_map_) return x;
  if (!effects_) return fixed_map_->invert(x);
  Vector z(x.size());
  const int size = fixed_map_->size();
  z.head(size) = fixed_map_->invert(gather(x, fixed_));
  fixed_map_->apply(z.head(size));
  z.tail(x.size() - size) = std::visit([&](auto& map) { return map.invert(fixed_map_->y(), x); }, *effects_);
  return z;
}

}  // namespace tmbpy
