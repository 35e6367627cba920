#include "probe.hpp"

using namespace density;

// The value and the precision times x; or, in a simulation, many draws.
template <class Type, class Density>
void field(Probe<Type>& out, Density f, const std::vector<int>& extents) {
  array<Type> x{vector<int>(extents)};
  SIMULATE {
    for (int k = 0; k < 4000; k++) f.simulate(x), out << x;
    return;
  }
  x = wave(x.size(), 1, out.q);
  out << f(x) << f.jacobian(x);
}

template <class Type>
void run(Probe<Type>& out, const vector<Type>& p, const vector<Type>& q) {
  const Type phi = tanh(p(0)), psi = -0.8 * invlogit(p(1)), sd = exp(p(2));
  const vector<Type> x = wave(4, 1, q).vec(), scales = exp(wave(4, 1, p).vec());
  vector<Type> coefficients(3);
  coefficients << 0.5 * phi, psi, 0.2 * tanh(p(2));

  CASE(N01) field(out, N01<Type>(), {4});
  CASE(MVNORM) field(out, MVNORM(covariance(4, p)), {4});
  CASE(MVNORM_large) field(out, MVNORM(covariance(17, p)), {17});
  CASE(UNSTRUCTURED_CORR) field(out, UNSTRUCTURED_CORR(wave(6, 1, p).vec()), {4});
  CASE(AR1) field(out, AR1(phi), {5});
  CASE(AR1_of_one) field(out, AR1(phi), {1});
  CASE(AR1_of_columns) field(out, AR1(phi), {2, 3});
  CASE(AR1_of_MVNORM) field(out, AR1(phi, MVNORM(covariance(3, p))), {3, 4});
  CASE(AR1_of_AR1) field(out, AR1(phi, AR1(psi)), {3, 4});
  CASE(ARk) field(out, ARk(coefficients), {7});
  CASE(ARk_short) field(out, ARk(coefficients), {2});
  CASE(contAR2) field(out, contAR2(vector<Type>(std::vector<Type>{0, 0.5, 1.7, 2.5}), psi, sd), {2, 4});
  CASE(GMRF) field(out, GMRF(band(4, p)), {4});
  CASE(GMRF_large) field(out, GMRF(band(9, p)), {9});
  CASE(GMRF_squared) field(out, GMRF(band(6, p), 2), {6});
  CASE(GMRF_lattice) {
    array<Type> nodes(2, 6);
    for (int k = 0; k < 6; k++) nodes(0, k) = k % 2, nodes(1, k) = k / 2;
    field(out, GMRF(nodes, sd), {6});
  }
  CASE(SCALE) field(out, SCALE(AR1(phi), sd), {4});
  CASE(VECSCALE) field(out, VECSCALE(GMRF(band(4, p)), scales), {4});
  CASE(SEPARABLE) field(out, SEPARABLE(AR1(phi), GMRF(band(5, p))), {5, 3});
  CASE(SEPARABLE_white) field(out, SEPARABLE(N01<Type>(), AR1(phi)), {3, 2});
  CASE(SEPARABLE_nested) {
    const auto inner = SEPARABLE(VECSCALE(AR1(psi), scales), MVNORM(covariance(2, p)));
    field(out, SEPARABLE(SCALE(GMRF(band(3, p)), sd), inner), {2, 4, 3});
  }

  CASE(methods) {
    MVNORM_t<Type> normal;
    normal.setSigma(covariance(4, p));
    const vector<Type> keep = std::vector<Type>{1, 0, 1, 1};
    out << normal.cov() << normal.Quadform(x) << normal(x, keep) << normal.sqrt_cov_scale(x);
    out << N01<Type>()(x(0)) << ARk(coefficients).cov(6) << PROJ(AR1(phi), vector<int>(std::vector{0, 3, 2}))(x);
    const GMRF_t<Type> markov(band(4, p));
    const vector<Type> draw = markov.sqrt_cov_scale(x);
    out << markov.variance() << markov.Quadform(x) << markov.Quadform(draw) << GMRF(band(4, p), false)(x);
    out << SCALE(markov, sd).variance();
  }
  CASE(not_positive_definite) out << MVNORM(matrix<Type>(wave(4, 4, p)))(x) + GMRF(band(4, p))(x);
  CASE(wrong_size) out << GMRF(band(5, p))(x);
  CASE(too_few_dimensions) out << SEPARABLE(AR1(phi), AR1(psi))(x);
}
