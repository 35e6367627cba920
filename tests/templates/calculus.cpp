#include "probe.hpp"

// Lambert's W, whose reverse sweep reads its result.
TMB_ATOMIC_VECTOR_FUNCTION(lambert, 1, ty[0] = log1p(tx[0]);
                           for (int k = 0; k < 50; k++) ty[0] -= (ty[0] - tx[0] * exp(-ty[0])) / (1 + ty[0]),
                           px[0] = py[0] / (exp(ty[0]) * (1.0 + ty[0])))

// The sine and cosine of each element, with a reverse sweep that calls the function again.
TMB_ATOMIC_VECTOR_FUNCTION(
    circle, 2 * tx.size(),
    for (size_t i = 0; i < tx.size(); i++) {
      ty[2 * i] = sin(tx[i]);
      ty[2 * i + 1] = cos(tx[i]);
    },
    CppAD::vector<Type> again = circle(tx);
    for (size_t i = 0; i < tx.size(); i++) px[i] = py[2 * i] * again[2 * i + 1] - py[2 * i + 1] * again[2 * i])

TMB_ATOMIC_STATIC_FUNCTION(power, 2, ty[0] = std::pow(tx[0], tx[1]), px[0] = py[0] * ty[0] * tx[1] / tx[0];
                           px[1] = py[0] * ty[0] * log(tx[0]))

TMB_ATOMIC_VECTOR_FUNCTION(fragile, 1, if (tx[0] > 5) Rf_error("too large: %g", tx[0]);
                           if (tx[0] < -5) throw std::runtime_error("too small");
                           ty[0] = vector<double>(3)(int(tx[0])) + tx[0], px[0] = py[0])

// The exponential series, summed until it stops changing, times a constant.
template <class Float>
Float series(Float x, Float factor, Float y) {
  if (factor == 1 && x > 5) Rf_error("outside the series' range");
  Float total = 0, term = 1;
  for (int k = 1; k < 8 || (k < 200 && fabs(asDouble(term)) > 1e-24); k++) total += term, term *= x * y / k;
  return factor * total * sqrt(2.0 + y);
}
TMB_BIND_ATOMIC(bound, 101, series(x[0], x[1], x[2]))

template <class Type>
vector<Type> squares(vector<Type> x) {
  return x * x;
}
REGISTER_ATOMIC(squares)

template <class Type>
Type one(Type a) {
  return exp(a);
}
VECTORIZE1_t(one) VECTORIZE1_n(one) template <class Type>
Type two(Type a, Type b) {
  return b < Type(100) ? a * exp(b) : a;  // which only a scalar can do
}
VECTORIZE2_tt(two) VECTORIZE2_n(two) template <class Type>
Type three(Type a, Type b, Type c) {
  return two(a, b) - c;
}
VECTORIZE3_ttt(three) template <class Type>
Type flagged(Type a, Type b, int flag) {
  return two(a, b) * Type(flag);
}
VECTORIZE3_tti(flagged) template <class Type>
Type four(Type a, Type b, Type c, int flag) {
  return three(a, b, c) * Type(flag);
}
VECTORIZE4_ttti(four) template <class Type>
Type five(Type a, Type b, Type c, Type d, int flag) {
  return four(a, b, c, flag) * d;
}
VECTORIZE5_tttti(five) template <class Type>
Type six(Type a, Type b, Type c, Type d, Type e, int flag) {
  return five(a, b, c, d, flag) + e;
}
VECTORIZE6_ttttti(six)

    template <class Type>
    struct Bell {
  using Scalar = Type;
  Type operator()(Type x) const { return dnorm(x, mean, sd); }
  Type operator()() const { return (*this)(x)*exp(y * sd); }

  Type mean, sd, x = 0, y = 0;
};

template <class Type>
struct Surface {
  template <class T>
  T operator()(vector<T> x) {
    return exp(T(weight) * x(0) * x(1)) + lgamma(3.0 + x(2)) + lambert(CppAD::vector<T>{exp(x(0))})[0];
  }
  Type weight;
};

struct Map {
  template <class T>
  vector<T> operator()(vector<T> x) {
    return wave(2, 3, vector<T>(3)) * vector<T>(x * x);
  }
};

template <class Type>
void run(Probe<Type>& out, const vector<Type>& p, const vector<Type>& q) {
  using Values = std::vector<Type>;
  CASE(atomics) {
    const Type arguments[] = {exp(p(0)), q(1)};
    out << lambert(CppAD::vector<Type>{exp(q(0))})[0] << lambert(CppAD::vector<Type>{Type(2)})[0];
    out << vector<Type>(circle(CppAD::vector<Type>(p))) << power(arguments) << squares(q);
    out << bound(CppAD::vector<Type>{p(0), Type(1.5), 1.0 + q(1), Type(0)})[0];
  }
  CASE(fragile) out << fragile(CppAD::vector<Type>{p(0)})[0] << bound(CppAD::vector<Type>{p(1), 1, p(2), 0})[0];
  CASE(conditionals_on_data) {
    using namespace CppAD;
    for (const Type datum : {-1.0, 0.0, 1.0, double(NAN)})
      for (const auto& value : {CondExpLt(datum, Type(0), p(0), q(1)), CondExpLe(datum, Type(0), p(0), q(1)),
                                CondExpEq(datum, Type(0), p(0), q(1)), CondExpGe(datum, Type(0), p(0), q(1)),
                                CondExpGt(datum, Type(0), p(0), q(1))})
        out << value;
  }
  CASE(vectorised) {
    out << one(p) << one(2, q(0)) << two(p, q(0)) << two(p(0), q) << two(2, p(0), q(1)) << three(p, q(0), q);
    out << flagged(p, q, 2) << four(p, q, p(0), 2) << five(p, q, p(0), q, 2) << six(p, q, p(0), q, p(1), 2);
  }
  CASE(splines) {
    const vector<Type> knots = Values{-1, -0.2, 0.5, 1.1, 2, 3.5};
    const vector<Type> at = Values{-1.6, -1, 0.1, 3.5, 4.4, 0.7 + 0.2 * q(0), 3.9 + 0.2 * q(1), -1.4 + 0.2 * q(2)};
    for (const int n : {2, 3, 4, 6}) {
      vector<Type> heights = wave(n, 1, p).vec();
      out << tmbutils::splinefun<Type>(knots.head(n), heights)(at);
      out << tmbutils::splinefun<Type>(knots.head(n), heights, 2)(at);
      heights(n - 1) = heights(0);
      out << tmbutils::splinefun<Type>(knots.head(n), heights, 1)(vector<Type>(at.head(5)));
    }
  }
  CASE(order) {
    tmbutils::order<Type> sorted(vector<Type>(Values{3.0 * q(0) - 0.3, 5, -4, 0.05 * q(1), 5}));
    array<Type> table(2, 5);
    table = wave(2, 5, p);
    out << sorted(wave(5, 1, p).vec()) << sorted(table);
  }
  Bell<Type> bell{p(0), exp(p(1))};
  CASE(romberg) {
    const auto product = [&](vector<Type> x) { return exp(p(0) * x(0) + p(1) * x(1)); };
    out << romberg::integrate(bell, Type(-1), 2.0 + q(2)) << romberg::integrate(bell, Type(-1), Type(2), 3, 1);
    out << romberg::integrate(product, vector<Type>(2), vector<Type>(Values{1, 2}), 5, 4);
  }
  CASE(gauss_kronrod) {
    using gauss_kronrod::integrate;
    const gauss_kronrod::control tight(100, 1e-13, 1e-13);
    out << integrate(bell, Type(-1), 2.0 + q(2), tight) << integrate(bell, q(2), Type(INFINITY), tight);
    out << integrate(bell, Type(-INFINITY), q(2), tight) << integrate(bell, Type(INFINITY), Type(-INFINITY), tight);
    out << gauss_kronrod::mvIntegrate(bell, tight).wrt(bell.x, 0, 1).wrt(bell.y, -1, 1)();
  }
  CASE(default_tolerance) out << gauss_kronrod::integrate(bell, Type(-1), Type(2)) << gauss_kronrod::integrate(bell);
  CASE(autodiff) {
    const Surface<Type> surface{p(2)};
    out << autodiff::gradient(surface, q) << autodiff::hessian(surface, q) << autodiff::jacobian(Map(), q);
  }
}
