#include "core/objective/combination.hpp"

#include "core/objective/dependence.hpp"

namespace tmbpy {
namespace {

std::shared_ptr<const Tape> with_sum_as_objective(const Tape& recorded, const std::vector<int>& elements,
                                                  const std::vector<double>& weights) {
  const auto tape = std::make_shared<Tape>(recorded);
  const std::vector<NodeId> nodes = tape->quantity_nodes();
  Graph& graph = tape->graph;
  tape->objective = graph.constant(0);
  for (std::size_t k = 0; k < elements.size(); k++) {
    const NodeId term = graph.apply(Op::mul, nodes.at(elements[k]), graph.constant(weights.at(k)));
    tape->objective = graph.apply(Op::add, tape->objective, term);
  }
  return tape;
}

}  // namespace

Combination::Combination(std::shared_ptr<const Problem> problem, const std::vector<int>& elements,
                         const std::vector<double>& weights)
    : branches_(problem, [=](std::shared_ptr<const Tape> tape) {
        return JointSweeps(with_sum_as_objective(*tape, elements, weights));
      }) {
  const Tape& tape = branches_.current().tape();
  const std::vector<char> needed = inputs_needed(tape.graph, {tape.objective});
  needs_random_effects_ = std::ranges::any_of(problem->layout().inputs(true), [&](int input) { return needed[input]; });
}

std::pair<double, Vector> Combination::value_and_gradient(const Point& point) {
  const JointSweeps& sweeps = branches_.follow(as_span(point), [&](JointSweeps& candidate) { candidate.run(point); });
  return {sweeps.value(), sweeps.gradient()};
}

}  // namespace tmbpy
