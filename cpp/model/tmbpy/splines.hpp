// Cubic interpolation, with the end conditions of R's splinefun.
#pragma once

#include "tmbpy/containers.hpp"

namespace tmbutils {

template <class Type>
class splinefun {
 public:
  enum Method { periodic = 1, natural = 2, fmm = 3 };

  splinefun() = default;
  splinefun(const vector<Type>& x, const vector<Type>& y, int method = fmm)
      : x_(x), y_(y), curvatures_(x.size()), method_(method) {
    using namespace tmbpy::model;
    if (x.size() != y.size()) fail_sizes("splinefun", extent(x), extent(y));
    if (x.size() < 2 || method < periodic || method > fmm)
      fail("splinefun needs two points or more, and a method from 1 to 3");
    for (Eigen::Index i = 0; i < last(); i++)
      if (x(i + 1) <= x(i))
        fail("splinefun needs increasing knots, but knot " + std::to_string(i + 1) + " is not above the one before");
    if (method == periodic && y(0) != y(last())) fail("a periodic splinefun needs equal first and last values");
    if (last() > 1) find_curvatures();
  }

  Type operator()(Type at) const {
    if (method_ == periodic) {
      const Type period = x_(last()) - x_(0);
      at -= period * floor((at - x_(0)) / period);
    }
    if (method_ != natural) return interpolate(at);
    const Type inside = CppAD::CondExpLt(at, x_(0), x_(0), CppAD::CondExpLt(x_(last()), at, x_(last()), at));
    const Eigen::Index end = last() - 1;
    const Type outward = CppAD::CondExpLt(at, x_(0), first_slope(0), slope(end) + width(end) * curvatures_(end) / 6.0);
    return interpolate(inside) + (at - inside) * outward;
  }

  vector<Type> operator()(const vector<Type>& at) const {
    vector<Type> values(at.size());
    for (Eigen::Index i = 0; i < at.size(); i++) values(i) = (*this)(at(i));
    return values;
  }

 private:
  Eigen::Index last() const { return x_.size() - 1; }
  Type width(Eigen::Index i) const { return x_(i + 1) - x_(i); }
  Type slope(Eigen::Index i) const { return (y_(i + 1) - y_(i)) / width(i); }
  Type first_slope(Eigen::Index i) const {
    return slope(i) - width(i) * (2.0 * curvatures_(i) + curvatures_(i + 1)) / 6.0;
  }

  // The third derivative of the cubic through four points from this one.
  Type jerk(Eigen::Index i) const {
    if (last() < 3) return Type(0);
    const auto second = [&](Eigen::Index k) { return (slope(k + 1) - slope(k)) / (x_(k + 2) - x_(k)); };
    return 6.0 * (second(i + 1) - second(i)) / (x_(i + 3) - x_(i));
  }

  // The inner equations are tridiagonal. They are solved for the data, and for a unit curvature at the ends.
  void find_curvatures() {
    const Eigen::Index n = last();
    const double tie = method_ == fmm;  // an end's curvature is then its neighbour's plus a known step
    const Type steps[] = {-tie * width(0) * jerk(0), tie * width(n - 1) * jerk(n - 3)};
    vector<Type> pivots(n), unit(n + 1), &found = curvatures_;
    for (Eigen::Index i = 1; i < n; i++) {
      pivots(i) = 2.0 * (width(i - 1) + width(i));
      found(i) = 6.0 * (slope(i) - slope(i - 1));
      for (int end = 0; end < 2; end++) {
        if (i != (end ? n - 1 : 1)) continue;
        const Type outer = width(end ? i : 0);
        pivots(i) += tie * outer;
        found(i) -= outer * steps[end];
        unit(i) -= outer;
      }
      if (i == 1) continue;
      const Type ratio = width(i - 1) / pivots(i - 1);
      pivots(i) -= ratio * width(i - 1);
      for (vector<Type>* column : {&found, &unit}) (*column)(i) -= ratio * (*column)(i - 1);
    }
    for (Eigen::Index i = n - 1; i > 0; i--)
      for (vector<Type>* column : {&found, &unit})
        (*column)(i) = ((*column)(i)-width(i) * (*column)(i + 1)) / pivots(i);
    found(0) = tie * found(1) + steps[0];
    found(n) = tie * found(n - 1) + steps[1];
    if (method_ != periodic) return;
    const auto bend = [&](const vector<Type>& m) { return width(0) * m(1) + width(n - 1) * m(n - 1); };
    unit(0) = unit(n) = Type(1);
    found += unit * ((6.0 * (slope(0) - slope(n - 1)) - bend(found)) / (2.0 * (width(0) + width(n - 1)) + bend(unit)));
  }

  Type piece(Eigen::Index i, const Type& at) const {
    const Type t = at - x_(i), cubic = (curvatures_(i + 1) - curvatures_(i)) / (6.0 * width(i));
    return y_(i) + t * (first_slope(i) + t * (0.5 * curvatures_(i) + t * cubic));
  }

  // Where a parameter decides which piece holds, the tape has them all.
  Type interpolate(const Type& at) const {
    using tmbpy::model::is_variable;
    if (!is_variable(at) && std::none_of(x_.begin(), x_.end(), [](const Type& x) { return is_variable(x); }))
      return piece(std::upper_bound(x_.begin() + 1, x_.end() - 1, at) - x_.begin() - 1, at);
    Type value = piece(0, at);
    for (Eigen::Index i = 1; i < last(); i++) value = CppAD::CondExpLt(at, x_(i), value, piece(i, at));
    return value;
  }

  vector<Type> x_, y_, curvatures_;
  int method_ = fmm;
};

}  // namespace tmbutils
