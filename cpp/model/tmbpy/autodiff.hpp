// Derivatives inside a template. The arithmetic that finds them is recorded like any other.
#pragma once

#include <optional>

#include "tmbpy/containers.hpp"

namespace tmbpy::model {

// A scalar with a small reverse-mode tape of its own, over any other.
template <class Base>
class Nested : public Number<Nested<Base>> {
 public:
  Nested() = default;
  template <class T, class = std::enable_if_t<std::is_convertible_v<T, Base>>>
  Nested(const T& constant) : value_(constant) {}

  const Base& value() const { return value_; }
  bool is_constant() const { return position_ < 0; }

  // Not templates, so that they win over CppAD's. Eigen's decompositions call them.
  friend bool isnan(const Nested& x) { return x != x; }
  friend bool isinf(const Nested& x) { return abs(x) == Nested(INFINITY); }
  friend bool isfinite(const Nested& x) { return abs(x) < Nested(INFINITY); }

  Nested apply(Op op, const Nested& other) const {
    using tmbpy::apply;
    const bool is_product = op == Op::mul || op == Op::mulz;
    if (is_product && (is_structural_zero(*this) || is_structural_zero(other))) return 0;
    Nested result(apply(op, value_, other.value_));
    if (!is_constant() || !other.is_constant()) result.record(op, *this, other);
    return result;
  }

  // `function` takes and returns a vector of these.
  template <class Function>
  static matrix<Base> jacobian(Function function, const vector<Base>& at) {
    const Scope scope;
    vector<Nested> x(at.size());
    for (Eigen::Index i = 0; i < x.size(); i++) (x(i) = at(i)).record(Op::input, {}, {});
    const vector<Nested> y = function(x);
    matrix<Base> slopes(y.size(), x.size());
    std::vector<std::optional<Base>> adjoints(tape().size());
    for (Eigen::Index i = 0; i < y.size(); i++) {
      if (!y(i).is_constant()) adjoints[y(i).position_] = Base(1);
      for (int k = y(i).position_; k >= scope.first; k--) {
        if (!adjoints[k]) continue;
        const Base adjoint = *std::exchange(adjoints[k], std::nullopt);
        if (tape()[k].op == Op::input) slopes(i, k - scope.first) = adjoint;
        pull_back(tape()[k], adjoint, adjoints);
      }
    }
    return slopes;
  }

 private:
  struct Step;

  static std::vector<Step>& tape() {
    static thread_local std::vector<Step> steps;
    return steps;
  }

  struct Scope {
    int first = static_cast<int>(tape().size());
    ~Scope() { tape().resize(first); }
  };

  void record(Op op, const Nested& a, const Nested& b) {
    position_ = static_cast<int>(tape().size());
    tape().push_back({op, a, b, value_});
  }

  static void pull_back(const Step& step, const Base& adjoint, std::vector<std::optional<Base>>& adjoints) {
    const auto [to_a, to_b] =
        pullback<Absorbing<Base>>(step.op, {adjoint}, {step.a.value_}, {step.b.value_}, {step.result});
    for (const auto& [position, share] : {std::pair{step.a.position_, to_a.x}, std::pair{step.b.position_, to_b.x}})
      if (position >= 0 && !is_structural_zero(share))
        adjoints[position] = adjoints[position] ? *adjoints[position] + share : share;
  }

  Base value_ = 0;
  int position_ = -1;
};

template <class Base>
struct Nested<Base>::Step {
  Op op;
  Nested a, b;
  Base result;
};

template <class T>
constexpr bool is_nested = false;
template <class Base>
constexpr bool is_nested<Nested<Base>> = true;

}  // namespace tmbpy::model

template <class Base>
struct Eigen::NumTraits<tmbpy::model::Nested<Base>> : tmbpy::model::Traits<tmbpy::model::Nested<Base>> {};

// A functor is a template on its scalar, and takes a vector.
namespace autodiff {

template <class Functor, class Type>
matrix<Type> jacobian(Functor f, const vector<Type>& x) {
  return tmbpy::model::Nested<Type>::jacobian([&](auto& at) { return f(at); }, x);
}

template <class Functor, class Type>
vector<Type> gradient(Functor f, const vector<Type>& x) {
  using Inner = vector<tmbpy::model::Nested<Type>>;
  return jacobian([&](Inner& at) { return Inner(Inner::Constant(1, f(at))); }, x).vec();
}

template <class Functor, class Type>
matrix<Type> hessian(Functor f, const vector<Type>& x) {
  return jacobian([&](auto& at) { return autodiff::gradient(f, at); }, x);
}

}  // namespace autodiff
