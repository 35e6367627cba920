// A change of variables under which the posterior is close to a standard normal, so that NUTS needs no metric.
// Any such map leaves the posterior exact; a poor one only costs efficiency.
#pragma once

#include <optional>
#include <variant>

#include "core/sample/effect_maps.hpp"
#include "core/sample/fixed_map.hpp"

namespace tmbpy {

// The first coordinates give the fixed effects, and the rest the random effects.
class Whitening {
 public:
  using Effects = std::variant<ExpandedEffects, ExactEffects>;

  // The identity.
  Whitening() = default;
  explicit Whitening(FixedMap fixed_map) : fixed_map_(std::move(fixed_map)) {}
  // `fixed` has the positions of the fixed effects among all the inputs.
  Whitening(FixedMap fixed_map, std::vector<int> fixed, Effects effects)
      : fixed_map_(std::move(fixed_map)), effects_(std::move(effects)), fixed_(std::move(fixed)) {}

  // Returns the log of the Jacobian determinant, up to a constant.
  double apply(const Vector& z, Vector& x);
  // At the latest z: from the gradient of f in x, that of f minus the log Jacobian in z.
  void pull_back(const Vector& gradient, Vector& z_gradient);
  Vector invert(const Vector& x);

 private:
  std::optional<FixedMap> fixed_map_;
  std::optional<Effects> effects_;
  std::vector<int> fixed_;
  Vector in_fixed_;
};

}  // namespace tmbpy
