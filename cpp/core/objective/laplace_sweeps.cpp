#include "core/objective/laplace_sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/objective/jacobian.hpp"

namespace tmbpy {
namespace {

std::vector<Slot> joined(std::vector<Slot> first, const std::vector<Slot>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

// The work array has three parts of one size: the values, and their adjoints in the two reverse sweeps.
struct LaplaceSweeps::Programs {
  Programs(const Problem& problem, const Tape& tape)
      : fixed(problem.layout().inputs(false)), random(problem.layout().inputs(true)) {
    const Cut parts = cut(tape.graph, {tape.objective, tape.broken_guards}, problem.layout().random_flags());
    const Derivatives derivatives = differentiate(parts, Order::hessian);
    objective = parts.output(0);
    broken_guards = parts.output(1);
    gradient = shifted(random, derivatives.gradient);
    const Slot zero = derivatives.slot_count;
    find_pattern(derivatives.hessian, parts.input_count, zero);
    curvature_shift = zero + 1;
    mode_shift = 2 * curvature_shift;
    slot_count = 2 * mode_shift;

    SlotSet hessian_needs(curvature_shift, hessian);
    prune(derivatives.program, hessian_needs);
    is_quadratic = true;
    for (Slot slot = 0; slot < parts.slot_count(); slot++)
      is_quadratic &= !(parts.varies[slot] && hessian_needs.contains(slot));

    const std::vector<Slot> first_order = joined({objective, broken_guards}, gradient);
    const Program newton = prune(derivatives.program, SlotSet(curvature_shift, joined(first_order, hessian)));
    Program whole = parts.setup;
    whole.append(newton);
    mode_program = reverse(whole, mode_shift, gradient, fixed);

    setup.emplace(parts.setup, slot_count);
    gradient_sweep.emplace(prune(newton, SlotSet(curvature_shift, first_order)), slot_count);
    hessian_sweep.emplace(newton, slot_count);
    const std::vector<Slot> wanted = is_quadratic ? fixed : joined(fixed, random);
    curvature_sweep.emplace(reverse(whole, curvature_shift, joined({objective}, hessian), wanted), slot_count);
    if (!is_quadratic || problem.arguments().posterior) mode_sweep.emplace(mode_program, slot_count);
  }

  // The diagonal comes first, and is complete: an entry that no term touches reads a slot that stays zero.
  void find_pattern(const std::vector<HessianEntry>& found, Slot input_count, Slot zero) {
    const int size = static_cast<int>(random.size());
    std::vector<int> position(input_count);
    std::vector<MatrixEntry> entries;
    for (int i = 0; i < size; i++) entries.push_back({position[random[i]] = i, i});
    hessian.assign(size, zero);
    for (const auto [row, column, slot] : found) {
      if (row == column) {
        hessian[position[row]] = slot;
      } else {
        entries.push_back({position[row], position[column]});
        hessian.push_back(slot);
      }
    }
    pattern = std::make_shared<FactorPattern>(size, entries);
  }

  std::vector<Slot> fixed, random, gradient, hessian;
  Slot objective, broken_guards, curvature_shift, mode_shift, slot_count;
  std::shared_ptr<const FactorPattern> pattern;
  bool is_quadratic;
  Program mode_program;
  std::optional<Executable> setup, gradient_sweep, hessian_sweep, curvature_sweep, mode_sweep;
};

LaplaceSweeps::LaplaceSweeps(const Problem& problem, std::shared_ptr<const Tape> tape)
    : tape_(std::move(tape)),
      programs_(std::make_shared<Programs>(problem, *tape_)),
      factor_(programs_->pattern),
      hessian_(programs_->hessian.size()) {
  const Programs& p = *programs_;
  for (const auto* sweep : {&p.mode_sweep, &p.curvature_sweep, &p.hessian_sweep, &p.gradient_sweep, &p.setup})
    if (*sweep) (*sweep)->install(memory_);
}

void LaplaceSweeps::run(const Point& point, Order order) {
  const Programs& p = *programs_;
  const bool moved = !set_up_ || std::ranges::any_of(p.fixed, [&](Slot i) { return memory_[i] != point[i]; });
  Vector::Map(&memory_[0], point.size()) = point;
  if (moved) p.setup->run(memory_);
  set_up_ = true;
  (order == Order::hessian ? p.hessian_sweep : p.gradient_sweep)->run(memory_);
}

double LaplaceSweeps::value() const { return memory_[programs_->objective]; }
bool LaplaceSweeps::guards_hold() const { return memory_[programs_->broken_guards] == 0; }
bool LaplaceSweeps::is_quadratic() const { return programs_->is_quadratic; }

void LaplaceSweeps::gradient(Vector& g) const {
  g.resize(std::ssize(programs_->gradient));
  for (Eigen::Index i = 0; i < g.size(); i++) g[i] = memory_[programs_->gradient[i]];
}

double LaplaceSweeps::refactoring_cost() const {
  const Programs& p = *programs_;
  const double solve = 2.0 * static_cast<double>(p.pattern->rows.size());
  return (p.hessian_sweep->cost() + 0.4 * p.pattern->cost + 2 * solve) / (p.gradient_sweep->cost() + solve);
}

void LaplaceSweeps::read_hessian() {
  for (std::size_t k = 0; k < hessian_.size(); k++) hessian_[k] = memory_[programs_->hessian[k]];
}

bool LaplaceSweeps::hessian_is_finite() const { return Vector::Map(hessian_.data(), std::ssize(hessian_)).allFinite(); }

void LaplaceSweeps::start_with_factor(const SparseCholesky* factor) {
  has_factor_ = factor && &factor->pattern() == &factor_.pattern() && !is_quadratic();
  if (has_factor_) factor_ = *factor;
}

bool LaplaceSweeps::factorize() {
  read_hessian();
  return has_factor_ = factor_.factorize(hessian_);
}

bool LaplaceSweeps::factorize_damped(double damping) {
  read_hessian();
  for (double& diagonal : std::span(hessian_).first(programs_->random.size()))
    diagonal = (diagonal == 0 ? 1 : std::abs(diagonal)) * (1 + damping);
  has_factor_ = false;
  return factor_.factorize(hessian_);
}

// The first sweep differentiates at a constant u. The second adds the mode's movement, du = -H^-1 dg.
Vector LaplaceSweeps::pull_back(double in_value, const Vector& in_mode, std::vector<double> in_factor) {
  const Programs& p = *programs_;
  factor_.pull_back(in_factor);
  for (std::size_t k = 0; k < p.hessian.size(); k++)
    memory_[p.curvature_shift + p.hessian[k]] = in_factor[p.pattern->entry_positions[k]];
  memory_[p.curvature_shift + p.objective] = in_value;
  p.curvature_sweep->run(memory_);
  const double *curvature_adjoints = &memory_[p.curvature_shift], *mode_adjoints = &memory_[p.mode_shift];
  Vector gradient = gather(curvature_adjoints, p.fixed);
  if (p.is_quadratic && in_mode.size() == 0) return gradient;

  Vector pull = p.is_quadratic ? Vector::Zero(in_mode.size()).eval() : gather(curvature_adjoints, p.random).eval();
  if (in_mode.size() > 0) pull += in_mode;
  factor_.solve(pull);
  for (int i = 0; i < pull.size(); i++) memory_[p.mode_shift + p.gradient[i]] = -pull[i];
  p.mode_sweep->run(memory_);
  return gradient + gather(mode_adjoints, p.fixed);
}

// The mode's sweep is the linear map v -> v' dg/dtheta, so its own reverse gives the columns of dg/dtheta.
Matrix LaplaceSweeps::mode_slopes() const {
  const Programs& p = *programs_;
  Matrix slopes = -transposed_jacobian(p.mode_program, p.slot_count, memory_, shifted(p.fixed, p.mode_shift),
                                       shifted(p.gradient, p.mode_shift));
  for (int j = 0; j < slopes.cols(); j++) factor_.solve(slopes.col(j));
  return slopes;
}

}  // namespace tmbpy
