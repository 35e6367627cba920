#include "core/special/tails.hpp"

namespace tmbpy::special {

const std::array<QuadratureNode, 32>& quadrature_rule() {
  static const auto rule = [] {
    constexpr int size = 32;
    std::array<QuadratureNode, size> nodes;
    for (int i = 0; i < size; i++) {
      Jet<1, 1> legendre;
      double x = cos(std::numbers::pi * (i + 0.75) / (size + 0.5));
      for (int iteration = 0; iteration < 6; iteration++) {
        Jet<1, 1> before = 0;
        legendre = 1;
        for (double n = 0; n < size; n++)
          before = std::exchange(legendre, ((2 * n + 1) * Jet<1, 1>(x, 0) * legendre - n * before) / (n + 1));
        x -= legendre.value() / legendre.coefficients[1];
      }
      nodes[i] = {0.5 * (1 - x), 1 / ((1 - x) * (1 + x) * legendre.coefficients[1] * legendre.coefficients[1])};
    }
    return nodes;
  }();
  return rule;
}

}  // namespace tmbpy::special
