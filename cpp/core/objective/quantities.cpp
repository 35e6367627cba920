#include "core/objective/quantities.hpp"

#include "core/graph/interpreter.hpp"
#include "core/linalg/selected_inverse.hpp"

namespace tmbpy {

Linearisation linearise(const Problem& problem, const Point& point, const ConditionalGaussian* conditional) {
  const auto tape = problem.tape_at(as_span(point));
  const std::vector<NodeId> nodes = tape->quantity_nodes();
  Interpreter interpreter(tape->graph, nodes, as_span(point));

  const std::vector<char> random = conditional ? problem.layout().random_flags() : std::vector<char>(point.size());
  std::vector<int> position;  // of each input, among those of its kind
  int counts[2] = {0, 0};
  for (const char is_random : random) position.push_back(counts[is_random != 0]++);
  std::optional<SelectedInverse> inverse;
  if (conditional) inverse.emplace(conditional->precision);

  const auto size = std::ssize(nodes);
  Linearisation result{Vector(size), Matrix::Zero(size, counts[0]), Vector::Zero(size)};
  std::vector<int> effects;
  std::vector<double> weights;
  for (Eigen::Index k = 0; k < size; k++) {
    result.values[k] = interpreter.value(nodes[k]);
    effects.clear();
    weights.clear();
    for (const auto [input, slope] : interpreter.gradient(nodes[k])) {
      if (random[input]) {
        result.slopes.row(k) += slope * conditional->slopes.row(effects.emplace_back(position[input]));
        weights.push_back(slope);
      } else {
        result.slopes(k, position[input]) += slope;
      }
    }
    if (inverse) result.conditional_variances[k] = inverse->quadratic_form(effects, weights);
  }
  return result;
}

Quantities::Sweeps::Sweeps(const Problem&, std::shared_ptr<const Tape> recorded) : own_tape(std::move(recorded)) {
  std::vector<NodeId> outputs = own_tape->quantity_nodes();
  size = static_cast<int>(outputs.size());
  outputs.push_back(own_tape->broken_guards);
  const Cut parts = cut(own_tape->graph, outputs, std::vector<char>(own_tape->graph.input_count(), 1));
  first_output = parts.output(0);
  Slot slot_count = parts.slot_count();
  program = std::make_shared<Executable>(parts.main, slot_count);
  program->install(memory);
}

void Quantities::evaluate(const Point& point, Eigen::Ref<Vector> values) {
  const Sweeps& sweeps = branches_.follow(as_span(point), [&](Sweeps& candidate) {
    Vector::Map(&candidate.memory[0], point.size()) = point;
    candidate.program->run(candidate.memory);
  });
  values = Vector::Map(&sweeps.memory[sweeps.first_output], sweeps.size);
}

}  // namespace tmbpy
