#include "core/objective/bias.hpp"

#include "core/objective/laplace_sweeps.hpp"

namespace tmbpy {

Vector bias_corrected(const Problem& problem, const Point& point, const std::vector<int>& elements) {
  const auto tape = std::make_shared<Tape>(*problem.tape_at(as_span(point)));
  const std::vector<NodeId> nodes = tape->quantity_nodes();
  Graph& graph = tape->graph;
  Roles roles = Roles::of(problem);
  roles.fixed.clear();
  for (const int element : elements) {
    roles.fixed.push_back(graph.input_count());
    tape->objective = graph.apply(Op::add, tape->objective, graph.apply(Op::mulz, graph.input(), nodes.at(element)));
  }
  Vector extended = Vector::Zero(graph.input_count());
  extended.head(point.size()) = point;

  LaplaceSweeps sweeps(std::move(roles), tape);
  sweeps.run(extended, Order::hessian);
  const bool finite = sweeps.factorize() && std::isfinite(sweeps.marginal());
  return finite ? sweeps.marginal_gradient() : Vector::Constant(std::ssize(elements), NAN);
}

}  // namespace tmbpy
