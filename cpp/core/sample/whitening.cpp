#include "core/sample/whitening.hpp"

namespace tmbpy {

Whitening::Whitening(Matrix root, const Layout& layout, ConditionalGaussian conditional)
    : root_(std::move(root)),
      conditional_(std::move(conditional)),
      fixed_(layout.inputs(false)),
      random_(layout.inputs(true)),
      fixed_part_(fixed_.size()),
      random_part_(random_.size()) {}

void Whitening::apply(const Vector& z, Vector& x) {
  x.resize(z.size());
  if (!conditional_) {
    root_ ? x.noalias() = *root_* z : x = z;
    return;
  }
  fixed_part_.noalias() = *root_ * z.head(fixed_part_.size());
  random_part_ = z.tail(random_part_.size());
  conditional_->precision.solve_root(random_part_);
  random_part_.noalias() += conditional_->slopes * fixed_part_;
  for (int j = 0; j < fixed_part_.size(); j++) x[fixed_[j]] = fixed_part_[j];
  for (int i = 0; i < random_part_.size(); i++) x[random_[i]] = random_part_[i];
}

void Whitening::apply_transposed(const Vector& gradient, Vector& z_gradient) {
  z_gradient.resize(gradient.size());
  if (!conditional_) {
    root_ ? z_gradient.noalias() = root_->transpose()* gradient : z_gradient = gradient;
    return;
  }
  auto random_gradient = z_gradient.tail(random_part_.size());
  for (int j = 0; j < fixed_part_.size(); j++) fixed_part_[j] = gradient[fixed_[j]];
  for (int i = 0; i < random_part_.size(); i++) random_gradient[i] = gradient[random_[i]];
  fixed_part_.noalias() += conditional_->slopes.transpose() * random_gradient;
  z_gradient.head(fixed_part_.size()).noalias() = root_->transpose() * fixed_part_;
  conditional_->precision.solve_root_transposed(random_gradient);
}

}  // namespace tmbpy
