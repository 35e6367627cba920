// Numerical integration inside a template.
#pragma once

#include <functional>

#include "tmbpy/containers.hpp"

namespace romberg {

// The trapezoidal rule on 2^(n - 1) + 1 points, with p extrapolations.
template <class Type, class Integrand>
Type integrate(Integrand f, Type a, Type b, int n = 7, int p = 2) {
  if (p < 0 || n < std::max(p + 1, 2) || n > 25)
    tmbpy::model::fail("romberg::integrate needs 0 <= p < n, and n from 2 to 25");
  std::vector<Type> estimates{0.5 * (f(a) + f(b))};
  for (int points = 1; static_cast<int>(estimates.size()) < n; points *= 2) {
    Type total(0);
    for (int k = 0; k < points; k++) total += f(a + (k + 0.5) / points * (b - a));
    estimates.push_back(0.5 * (estimates.back() + total / static_cast<double>(points)));
  }
  for (int step = 1; step <= p; step++)
    for (int k = n - 1; k >= step; k--) estimates[k] += (estimates[k] - estimates[k - 1]) / (std::pow(4, step) - 1);
  return (b - a) * estimates.back();
}

template <class Type, class Integrand>
Type integrate(Integrand f, vector<Type> a, vector<Type> b, int n = 7, int p = 2) {
  vector<Type> x = a;
  const std::function<Type(Eigen::Index)> from = [&](Eigen::Index axis) -> Type {
    if (axis == x.size()) return f(x);
    return integrate([&](const Type& at) { return x(axis) = at, from(axis + 1); }, a(axis), b(axis), n, p);
  };
  return from(0);
}

}  // namespace romberg

namespace gauss_kronrod {

struct control {
  control(int most = 100, double relative = 1e-4, double absolute = 1e-4)
      : subdivisions(most), reltol(relative), abstol(absolute) {}

  int subdivisions;
  double reltol, abstol;
};

}  // namespace gauss_kronrod

namespace tmbpy::model {

// A Kronrod rule on [-1, 1], from the outside to the centre. Every second point is also Gauss's.
struct KronrodPoint {
  double at, weight, gauss_weight;
};

inline constexpr KronrodPoint kronrod_15[] = {
    {0.9914553711208126, 0.022935322010529224, 0}, {0.9491079123427585, 0.06309209262997856, 0.1294849661688697},
    {0.8648644233597691, 0.10479001032225019, 0},  {0.7415311855993945, 0.14065325971552592, 0.27970539148927664},
    {0.5860872354676911, 0.1690047266392679, 0},   {0.4058451513773972, 0.19035057806478542, 0.3818300505051189},
    {0.20778495500789848, 0.20443294007529889, 0}, {0, 0.20948214108472782, 0.4179591836734694}};

inline constexpr KronrodPoint kronrod_21[] = {{0.9956571630258081, 0.011694638867371874, 0},
                                              {0.9739065285171717, 0.032558162307964725, 0.06667134430868814},
                                              {0.9301574913557082, 0.054755896574351995, 0},
                                              {0.8650633666889845, 0.07503967481091996, 0.1494513491505806},
                                              {0.7808177265864169, 0.0931254545836976, 0},
                                              {0.6794095682990244, 0.10938715880229764, 0.21908636251598204},
                                              {0.5627571346686047, 0.12349197626206584, 0},
                                              {0.4333953941292472, 0.13470921731147334, 0.26926671930999635},
                                              {0.2943928627014602, 0.14277593857706009, 0},
                                              {0.14887433898163122, 0.14773910490133849, 0.29552422471475287},
                                              {0, 0.1494455540029169, 0}};

template <class Type>
struct Panel {
  double begin, end;
  Type integral, disagreement;  // with Gauss's rule
  double error;
  bool is_resolved;
};

// The error estimate is QUADPACK's (Piessens et al., 1983), so that tolerances mean what they do in R.
template <class Type, std::size_t Size, class Integrand>
Panel<Type> apply_rule(const KronrodPoint (&rule)[Size], Integrand& f, double begin, double end) {
  const double half = (end - begin) / 2;
  Panel<Type> panel{begin, end, Type(0), Type(0), 0, true};
  double heights[2 * Size - 1], spread = 0;
  for (std::size_t k = 0; k < 2 * Size - 1; k++) {
    const KronrodPoint& point = rule[k / 2];
    const Type height = f(begin + half * (k % 2 ? 1 + point.at : 1 - point.at));
    heights[k] = peek(height);
    panel.integral += half * point.weight * height;
    panel.disagreement += half * (point.weight - point.gauss_weight) * height;
  }
  for (std::size_t k = 0; k < 2 * Size - 1; k++)
    spread += rule[k / 2].weight * std::abs(half * heights[k] - peek(panel.integral) / 2);
  const double share = std::pow(200 * std::abs(peek(panel.disagreement)) / spread, 1.5);
  panel.is_resolved = !(share >= 1);
  panel.error = spread > 0 ? spread * std::min(share, 1.0) : 0;
  return panel;
}

// Over [0, 1], by halving the worst panel. NaN if the tolerance is not reached.
template <class Type, std::size_t Size, class Integrand>
Type integrate_adaptively(const KronrodPoint (&rule)[Size], Integrand f, const gauss_kronrod::control& control) {
  std::vector<Panel<Type>> panels{apply_rule<Type>(rule, f, 0, 1)};
  double tolerance;
  for (;;) {
    double integral = 0, error = 0;
    for (const Panel<Type>& panel : panels) integral += peek(panel.integral), error += panel.error;
    tolerance = std::max(control.abstol, control.reltol * std::abs(integral));
    if (!(error > tolerance) && (panels.size() > 1 || panels[0].is_resolved)) break;
    if (static_cast<int>(panels.size()) >= control.subdivisions) {
      if (error > tolerance) panels[0].integral += NAN;
      break;
    }
    Panel<Type>& worst =
        *std::max_element(panels.begin(), panels.end(), [](auto& a, auto& b) { return a.error < b.error; });
    const double middle = (worst.begin + worst.end) / 2, end = worst.end;
    worst = apply_rule<Type>(rule, f, worst.begin, middle);
    panels.push_back(apply_rule<Type>(rule, f, middle, end));
  }
  Type integral(0), disagreement(0);
  for (const Panel<Type>& panel : panels) integral += panel.integral, disagreement += abs(panel.disagreement);
  // On a tape the panels stay as they are, for as long as they serve.
  record_again_unless(Type(10 * std::max(tolerance, peek(disagreement))) < disagreement);
  if (std::isnan(peek(integral))) asDouble(disagreement);
  return integral;
}

}  // namespace tmbpy::model

namespace gauss_kronrod {

// An infinite range is mapped onto (0, 1] by x = (1 - t) / t.
template <class Integrand, class Type = typename Integrand::Scalar>
Type integrate(Integrand f, typename Integrand::Scalar a = -INFINITY, typename Integrand::Scalar b = INFINITY,
               control settings = {}) {
  using namespace tmbpy::model;
  if (peek(a) == INFINITY || peek(b) == -INFINITY) return peek(a) == peek(b) ? Type(0) : -integrate(f, b, a, settings);
  const bool below = peek(a) == -INFINITY, above = peek(b) == INFINITY;
  if (!below && !above)
    return integrate_adaptively<Type>(kronrod_21, [&](double t) { return (b - a) * f(a + t * (b - a)); }, settings);
  const auto mapped = [&](double t) {
    const double x = (1 - t) / t;
    return (below && above ? f(Type(x)) + f(Type(-x)) : f(above ? a + x : b - x)) / (t * t);
  };
  return integrate_adaptively<Type>(kronrod_15, mapped, settings);
}

// mvIntegrate(f).wrt(f.x).wrt(f.y, 0, 1)() integrates f() over those members of it.
template <class Type>
struct mvIntegral {
  struct Slice {
    using Scalar = Type;
    Type operator()(const Type& at) const { return *variable = at, inner(); }

    std::function<Type()> inner;
    Type* variable;
  };

  mvIntegral wrt(Type& variable, Type a = -INFINITY, Type b = INFINITY) const {
    return {[slice = Slice{integral, &variable}, a, b, each = settings] { return integrate(slice, a, b, each); },
            settings};
  }
  Type operator()() const { return integral(); }

  std::function<Type()> integral;
  control settings;
};

template <class Integrand>
mvIntegral<typename Integrand::Scalar> mvIntegrate(Integrand& f, control settings = {}) {
  return {[&f] { return f(); }, settings};
}

}  // namespace gauss_kronrod
