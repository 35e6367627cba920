#include "core/objective/quantities.hpp"

#include "core/graph/expansion.hpp"
#include "core/graph/interpreter.hpp"
#include "core/linalg/selected_inverse.hpp"

namespace tmbpy {
namespace {

// For each input, where the list has it, or -1.
std::vector<int> positions_in(const std::vector<int>& list, Eigen::Index input_count) {
  std::vector<int> positions(input_count, -1);
  for (int i = 0; i < std::ssize(list); i++) positions[list[i]] = i;
  return positions;
}

}  // namespace

Linearisation linearise(const Problem& problem, const Point& point, const ConditionalGaussian* conditional) {
  const auto tape = problem.tape_at(as_span(point));
  // A call would be reversed whole for each of its results.
  const auto expansion = expand_calls(tape->graph, tape->quantity_nodes(), std::vector<char>(point.size(), 1),
                                      &BlockOperator::expands_cheaply);
  const std::vector<NodeId> nodes = expansion ? expansion->roots : tape->quantity_nodes();
  const Graph& graph = expansion ? expansion->graph : tape->graph;
  Interpreter interpreter(graph, nodes, as_span(point));

  const Layout& layout = problem.layout();
  const std::vector<int> fixed = conditional ? layout.inputs(false) : layout.parameter_inputs(),
                         random = layout.inputs(true);
  const std::vector<int> among_fixed = positions_in(fixed, point.size()),
                         among_random = positions_in(random, point.size());
  std::optional<SelectedInverse> inverse;
  if (conditional) inverse.emplace(conditional->precision);

  const auto size = std::ssize(nodes);
  Linearisation result{Vector(size), Matrix::Zero(size, std::ssize(fixed)), Vector::Zero(size)};
  std::vector<int> effects;
  std::vector<double> weights;
  for (Eigen::Index k = 0; k < size; k++) result.values[k] = interpreter.value(nodes[k]);
  for (Eigen::Index k = 0; k < size; k++) {
    // Many quantities that share most of the tape, as those of a recursion do, are cheaper forwards.
    if (!conditional && interpreter.work() > fixed.size() * graph.size()) {
      for (int j = 0; j < std::ssize(fixed); j++) result.slopes.col(j) = gather(interpreter.tangents(fixed[j]), nodes);
      break;
    }
    effects.clear();
    weights.clear();
    for (const auto [input, slope] : interpreter.gradient(nodes[k])) {
      if (conditional && among_random[input] >= 0) {
        result.slopes.row(k) += slope * conditional->slopes.row(effects.emplace_back(among_random[input]));
        weights.push_back(slope);
      } else if (among_fixed[input] >= 0) {
        result.slopes(k, among_fixed[input]) += slope;
      }
    }
    if (inverse) result.conditional_variances[k] = inverse->quadratic_form(effects, weights);
  }
  return result;
}

Matrix conditional_covariance(const Problem& problem, const Point& point, const SparseCholesky& precision,
                              const std::vector<int>& elements) {
  const auto tape = problem.tape_at(as_span(point));
  const std::vector<NodeId> nodes = tape->quantity_nodes();
  Interpreter interpreter(tape->graph, nodes, as_span(point));
  const std::vector<int> random = problem.layout().inputs(true), position = positions_in(random, point.size());

  const auto size = std::ssize(elements);
  Matrix covariance = Matrix::Zero(size, size);
  std::vector<std::vector<SparseEntry>> gradients(size);
  Vector solved;
  for (Eigen::Index j = 0; j < size; j++) {
    for (const auto [input, slope] : interpreter.gradient(nodes.at(elements[j])))
      if (position[input] >= 0) gradients[j].push_back({position[input], slope});
    if (gradients[j].empty()) continue;
    solved.setZero(std::ssize(random));
    for (const auto [effect, slope] : gradients[j]) solved[effect] = slope;
    precision.solve(solved);
    for (Eigen::Index i = 0; i <= j; i++)
      for (const auto [effect, slope] : gradients[i]) covariance(i, j) += slope * solved[effect];
  }
  return covariance.selfadjointView<Eigen::Upper>();
}

Quantities::Sweeps::Sweeps(std::shared_ptr<const Tape> recorded) : own_tape(std::move(recorded)) {
  std::vector<NodeId> outputs = own_tape->quantity_nodes();
  size = static_cast<int>(outputs.size());
  outputs.push_back(own_tape->broken_guards);
  Cut parts = cut(own_tape->graph, outputs, std::vector<char>(own_tape->graph.input_count(), 1), VaryingCalls::keep);
  parts.setup.append(parts.main);
  first_output = parts.output(0);
  Slot slot_count = parts.slot_count();
  program = std::make_shared<Executable>(parts.setup, slot_count);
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
