// Jets, held to CppAD's forward sweep along a line.
#include <cppad/cppad.hpp>

#include "harness.hpp"
#include "math/jet.hpp"

namespace {

using namespace tmbpy;

template <class T>
T formula(const T* x) {
  const T ratio = (2.0 * x[0] + sin(x[1] * x[3])) / (1.0 + x[2] * x[2]);
  return pow(x[0], x[2]) * atan(ratio) - log1p(exp(ratio)) / 3.0 + pow(x[3], 2.5) * erfc(x[0] - x[2]) + sqrt(x[3]);
}

const Test jets("jets agree with CppAD through third order", [] {
  const std::vector<double> at{0.7, -1.3, 1.9, 0.4}, direction{0.3, 0, -1.1, 0.8}, active{0.3, -1.1, 0.8};
  std::vector<CppAD::AD<double>> x(at.begin(), at.end());
  CppAD::Independent(x);
  CppAD::ADFun<double> function(x, std::vector{formula(x.data())});
  double expected = 0;
  for (int order = 0; order <= 3; order++) {
    expected += function.Forward(order, order == 0 ? at : order == 1 ? direction : std::vector<double>(4))[0];
    double coefficients[monomial_count(3, 3)];
    expand_in_jets<4, 0b1101>([](const auto* point) { return formula(point); }, at.data(), order, coefficients);
    const double actual =
        polynomial<double>(3, order, [&](int k) { return coefficients[k]; }, [&](int i) { return active[i]; });
    expect_near(actual, expected, 1e-13, "the Taylor polynomial of order " + std::to_string(order));
  }
});

}  // namespace
