#include "core/record/problem.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "core/graph/interpreter.hpp"
#include "core/record/bounds.hpp"

namespace tmbpy {
namespace {

constexpr std::int64_t no_guard = -1;

// The objective, and then the quantities.
std::vector<double> results_at(const Tape& tape, std::span<const double> point) {
  std::vector<NodeId> roots = tape.quantity_nodes();
  roots.insert(roots.begin(), tape.objective);
  const Interpreter interpreter(tape.graph, roots, point);
  std::vector<double> results;
  for (const NodeId root : roots) results.push_back(interpreter.value(root));
  return results;
}

}  // namespace

Problem::Problem(Library library, Arguments arguments)
    : library_(std::move(library)), arguments_(std::move(arguments)) {
  TemplateRun first(library_, arguments_);
  first.run({abi::Task::record, 0, no_guard});
  layout_ = std::move(first.found_layout);
  start_ = std::move(first.point);
  first_tape_ = std::make_shared<Tape>(std::move(first.writer.tape));
  data_read_ = std::move(first.data_read);
  data_defaulted_ = std::move(first.data_defaulted);
  data_updatable_ = std::move(first.data_updatable);
  warnings_ = std::move(first.warnings);
  if (!holds_for_other_observations()) {
    arguments_.observation.clear();
    first_tape_ = std::make_shared<Tape>(record_unchecked(start_));
  }
  check_frozen_values(*first_tape_, start_);
}

// It tries the values on which templates branch: zero, one, the other sign, and a little and much more.
bool Problem::holds_for_other_observations() const {
  const ParameterBlock* block = layout_.find(arguments_.observation);
  if (!block || first_tape_->guards.empty()) return true;
  for (const auto& [scale, shift] : {std::pair{0.0, 0.0}, {0, 1}, {-1, 0}, {1, 1}, {100, 0}}) {
    std::vector<double> point = start_;
    for (double& y : std::span(point).subspan(block->first_input, block->input_count)) y = scale * y + shift;
    const double taped = results_at(*first_tape_, point)[0];
    try {
      const double right = results_at(record_unchecked(point), point)[0];
      if ((std::isfinite(right) || std::isfinite(taped)) && !(std::abs(right - taped) <= 1e-12 * std::abs(taped)))
        return false;
    } catch (const Error&) {
      if (std::isfinite(taped)) return false;  // the template refuses such data
    }
  }
  return true;
}

Tape Problem::record_unchecked(std::span<const double> point) const {
  TemplateRun run(library_, arguments_, layout_, point);
  run.run({abi::Task::record, 0, no_guard});
  return std::move(run.writer.tape);
}

std::shared_ptr<const Tape> Problem::record(std::span<const double> point, std::span<const std::uint64_t> known) const {
  const auto tape = std::make_shared<Tape>(record_unchecked(point));
  if (std::ranges::count(known, tape->fingerprint) > 0) return tape;
  const auto alike = [](const Quantity& a, const Quantity& b) { return a.name == b.name && a.shape == b.shape; };
  if (!std::ranges::equal(tape->quantities, first_tape_->quantities, alike))
    blame_guard(*first_tape_, point, "this comparison of parameters changes which ADREPORTs the template makes");
  check_frozen_values(*tape, point);
  return tape;
}

std::shared_ptr<const Problem> Problem::without_observations() const {
  const auto other = std::make_shared<Problem>(*this);
  other->arguments_.data.at(std::exchange(other->arguments_.normalize, "")).array.values = {0};
  other->first_tape_ = std::make_shared<Tape>(other->record_unchecked(start_));
  other->check_frozen_values(*other->first_tape_, start_);
  return other;
}

std::shared_ptr<const Tape> Problem::tape_at(std::span<const double> point) const {
  const bool valid = std::ranges::none_of(point, [](double x) { return std::isnan(x); });
  return valid && !first_tape_->guards.empty() ? record(point) : first_tape_;
}

double Problem::log_prior(std::vector<double> values) const {
  for (std::size_t i = 0; i < values.size(); i++) {
    if (!(values[i] > layout_.lower[i] && values[i] < layout_.upper[i])) return -INFINITY;
    values[i] = unconstrain(values[i], layout_.lower[i], layout_.upper[i]);
  }
  const auto tape = tape_at(values);
  return Interpreter(tape->graph, {tape->log_prior}, values).value(tape->log_prior);
}

std::pair<Reports, std::set<std::string>> Problem::report(std::span<const double> values,
                                                          std::optional<std::uint64_t> seed) const {
  TemplateRun run(library_, arguments_, layout_, values);
  run.run({seed ? abi::Task::simulate : abi::Task::report, seed.value_or(0), no_guard});
  return {std::move(run.reports), std::move(run.warnings)};
}

void Problem::blame_guard(const Tape& tape, std::span<const double> point, const std::string& message) const {
  const Interpreter values(tape.graph, {tape.broken_guards}, point);
  const auto broken = std::ranges::find_if(tape.guards, [&](auto guard) { return values.value(guard.broken) != 0; });
  blame({abi::Task::record, 0, broken - tape.guards.begin()}, point, message);
}

void Problem::blame_node(NodeId node, std::span<const double> point, const std::string& message) const {
  blame({abi::Task::record, 0, no_guard, node}, point, message);
}

void Problem::blame(const abi::Run& stopping, std::span<const double> point, const std::string& message) const {
  Error error(Error::Kind::template_run, message);
  try {
    TemplateRun(library_, arguments_, layout_, point).run(stopping);
  } catch (const Error& stop) {
    error.library = stop.library;
    error.frames = stop.frames;
  }
  throw error;
}

// Recording again keeps the value right after asDouble(parameter), but a number that flows back into the
// objective or an ADREPORT is missing from its gradient. It shows as a first-order gap between the tape and a new
// recording. A branch on the number shows on one side at most.
void Problem::check_frozen_values(const Tape& tape, std::span<const double> recorded_at) const {
  if (std::ranges::none_of(tape.guards, &Tape::Guard::freezes_value)) return;
  std::vector<double> point(recorded_at.size());
  std::vector<char> off(1 + tape.quantity_nodes().size(), 1);
  for (const double step : {1e-5, -1e-5}) {
    for (std::size_t i = 0; i < point.size(); i++)
      point[i] = recorded_at[i] + step * (1 + std::abs(recorded_at[i])) * (1.5 + std::sin(static_cast<double>(i)));
    const std::vector<double> right = results_at(record_unchecked(point), point), taped = results_at(tape, point);
    for (std::size_t k = 0; k < off.size(); k++)
      off[k] &= k < right.size() && std::abs(right[k] - taped[k]) > 1e-12 * (1 + std::abs(right[k]));
    if (std::ranges::count(off, 1) == 0) return;
  }
  blame_guard(tape, point,
              std::string("asDouble takes a parameter's value off the tape and ") +
                  (off[0] ? "the objective" : "an ADREPORT") +
                  " depends on that number, so its derivatives would be wrong; keep the value as a Type");
}

}  // namespace tmbpy
