#include "core/record/bounds.hpp"

#include <cmath>

namespace tmbpy {

Bounded constrain(Graph& graph, NodeId free, double lower, double upper) {
  const auto with = [&](Op op, double constant, NodeId node) {
    return graph.apply(op, graph.constant(constant), node);
  };
  if (std::isinf(lower) && std::isinf(upper)) return {free, graph.constant(0)};
  if (std::isinf(upper)) return {with(Op::add, lower, graph.apply(Op::exp, free)), free};
  if (std::isinf(lower)) return {with(Op::sub, upper, graph.apply(Op::exp, free)), free};
  const NodeId odds_against = graph.apply(Op::exp, graph.apply(Op::neg, free));
  const NodeId value = with(Op::add, lower, with(Op::div, upper - lower, with(Op::add, 1, odds_against)));
  const NodeId shrinkage = graph.apply(Op::add, free, with(Op::mul, 2, graph.apply(Op::log1p, odds_against)));
  return {value, with(Op::sub, std::log(upper - lower), shrinkage)};
}

double unconstrain(double value, double lower, double upper) {
  if (std::isinf(lower) && std::isinf(upper)) return value;
  if (!(value > lower && value < upper)) return 0;
  return (std::isinf(lower) ? 0 : std::log(value - lower)) + (std::isinf(upper)   ? 0
                                                              : std::isinf(lower) ? std::log(upper - value)
                                                                                  : -std::log(upper - value));
}

}  // namespace tmbpy
