#include "core/objective/laplace_sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/objective/dependence.hpp"
#include "core/objective/hessian_layout.hpp"
#include "core/objective/jacobian.hpp"

namespace tmbpy {
namespace {

std::vector<Slot> joined(std::vector<Slot> first, const std::vector<Slot>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Roles Roles::of(const Problem& problem) {
  const Layout& layout = problem.layout();
  Roles roles{layout.inputs(false), layout.inputs(true), {}, problem.arguments().posterior};
  int position = 0;
  for (const ParameterBlock& block : layout.blocks) {
    const bool profiled = problem.arguments().profiled.contains(block.name);
    for (int i = 0; block.random && i < block.input_count; i++, position++)
      if (profiled) roles.profiled.push_back(position);
  }
  return roles;
}

// The work array has the values, their adjoints in the curvature's sweep, and those of the first-order ones in the
// mode's.
struct LaplaceSweeps::Programs : Roles, HessianLayout {
  Programs(Roles roles, const Tape& tape) : Roles(std::move(roles)) {
    const std::vector<char> is_random = input_flags(tape.graph, random);
    for (int input = 0; input < tape.graph.input_count(); input++)
      if (!is_random[input]) given.push_back(input);
    const Cut parts = cut(tape.graph, {tape.objective, tape.broken_guards}, is_random);
    // The factor's own reverse sweep, and its profiled rows, need all of H in it.
    const Derivatives derivatives =
        differentiate(parts, Order::hessian, pulls_mode || !profiled.empty() ? WideSums::eliminate : WideSums::keep);
    objective = parts.output(0);
    broken_guards = parts.output(1);
    gradient = shifted(random, derivatives.gradient);
    const Slot zero = derivatives.slot_count;
    static_cast<HessianLayout&>(*this) = HessianLayout(derivatives.hessian, parts, random, zero);
    find_profiled_entries();
    curvature_shift = zero + 1;
    mode_shift = 2 * curvature_shift;
    first_order_size = 2 * parts.slot_count();
    Slot slot_count = mode_shift + first_order_size;

    SlotSet hessian_needs(curvature_shift, hessian);
    prune(derivatives.program, hessian_needs);
    is_quadratic = true;
    for (Slot slot = 0; slot < parts.slot_count(); slot++)
      is_quadratic &= !(parts.varies[slot] && hessian_needs.contains(slot));

    const std::vector<Slot> first_order = joined({objective, broken_guards}, gradient);
    const Program newton = prune(derivatives.program, SlotSet(curvature_shift, joined(first_order, hessian)));
    Program whole = parts.setup;
    whole.append(newton);
    const Program slopes = prune(newton, SlotSet(curvature_shift, first_order));
    gradient_program = parts.setup;
    gradient_program.append(slopes);

    setup.emplace(parts.setup, slot_count);
    gradient_sweep.emplace(slopes, slot_count);
    hessian_sweep.emplace(newton, slot_count);
    const std::vector<Slot> wanted = is_quadratic ? fixed : joined(fixed, random);
    curvature_sweep.emplace(reverse(whole, curvature_shift, joined({objective}, hessian), wanted), slot_count);
    if (!is_quadratic || pulls_mode)
      mode_sweep.emplace(reverse(gradient_program, mode_shift, gradient, fixed), slot_count);
  }

  void find_profiled_entries() {
    const int size = static_cast<int>(random.size());
    std::vector<char> is_profiled(size);
    for (const int i : profiled) is_profiled[i] = 1;
    for (std::size_t k = 0; !profiled.empty() && k < entries.size(); k++)
      if (is_profiled[entries[k].row] || is_profiled[entries[k].column]) profiled_entries.push_back(k);
  }

  std::vector<Slot> given, gradient;
  std::vector<std::size_t> profiled_entries;
  Slot objective, broken_guards, curvature_shift, mode_shift, first_order_size;
  bool is_quadratic;
  Program gradient_program;
  std::optional<Executable> setup, gradient_sweep, hessian_sweep, curvature_sweep, mode_sweep;
};

LaplaceSweeps::LaplaceSweeps(Roles roles, std::shared_ptr<const Tape> tape)
    : tape_(std::move(tape)),
      programs_(std::make_shared<Programs>(std::move(roles), *tape_)),
      factor_(programs_->pattern, programs_->border),
      hessian_(programs_->hessian.size()) {
  const Programs& p = *programs_;
  for (const auto* sweep : {&p.mode_sweep, &p.curvature_sweep, &p.hessian_sweep, &p.gradient_sweep, &p.setup})
    if (*sweep) (*sweep)->install(memory_);
  if (!p.profiled.empty()) integrated_factor_.emplace(p.pattern);
}

void LaplaceSweeps::run(const Point& point, Order order) {
  const Programs& p = *programs_;
  const bool moved = !set_up_ || std::ranges::any_of(p.given, [&](Slot i) { return memory_[i] != point[i]; });
  Vector::Map(&memory_[0], point.size()) = point;
  if (moved) p.setup->run(memory_);
  set_up_ = true;
  (order == Order::hessian ? p.hessian_sweep : p.gradient_sweep)->run(memory_);
}

double LaplaceSweeps::value() const { return memory_[programs_->objective]; }
bool LaplaceSweeps::guards_hold() const { return memory_[programs_->broken_guards] == 0; }
bool LaplaceSweeps::is_quadratic() const { return programs_->is_quadratic; }
const std::vector<MatrixEntry>& LaplaceSweeps::hessian_entries() const { return programs_->entries; }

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

bool LaplaceSweeps::factorize_damped(double damping, const Vector& added) {
  read_hessian();
  for (Eigen::Index i = 0; i < added.size(); i++)
    hessian_[i] = (hessian_[i] == 0 ? 1 : std::abs(hessian_[i])) * (1 + damping) + added[i];
  has_factor_ = false;
  return factor_.factorize(hessian_);
}

double LaplaceSweeps::marginal() {
  const Programs& p = *programs_;
  if (integrated_factor_) {
    std::vector<double> values = hessian_;
    for (const std::size_t k : p.profiled_entries) values[k] = k < p.random.size();
    if (!integrated_factor_->factorize(values)) return NAN;
  }
  const double log_volume = static_cast<double>(p.random.size() - p.profiled.size()) * std::log(2 * std::numbers::pi);
  return value() + 0.5 * ((integrated_factor_ ? *integrated_factor_ : factor_).log_determinant() - log_volume);
}

Vector LaplaceSweeps::marginal_gradient() {
  const Programs& p = *programs_;
  in_hessian_.resize(hessian_.size());
  (integrated_factor_ ? *integrated_factor_ : factor_).log_determinant_gradient(in_hessian_);
  for (double& slope : in_hessian_) slope /= 2;
  for (const std::size_t k : p.profiled_entries) in_hessian_[k] = 0;
  return pull_back_hessian(1, {}, in_hessian_);
}

Vector LaplaceSweeps::pull_back(const Vector& in_mode, std::vector<double> in_factor) {
  factor_.pull_back(in_factor);
  in_hessian_.resize(hessian_.size());
  for (std::size_t k = 0; k < hessian_.size(); k++) in_hessian_[k] = in_factor[programs_->pattern->entry_positions[k]];
  return pull_back_hessian(0, in_mode, in_hessian_);
}

// The first sweep differentiates at a constant u. The second adds the mode's movement, du = -H^-1 dg.
Vector LaplaceSweeps::pull_back_hessian(double in_value, const Vector& in_mode, std::span<const double> in_hessian) {
  const Programs& p = *programs_;
  for (std::size_t k = 0; k < p.hessian.size(); k++) memory_[p.curvature_shift + p.hessian[k]] = in_hessian[k];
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
Matrix LaplaceSweeps::mixed_hessian() const {
  const Programs& p = *programs_;
  const Slot shift = p.first_order_size;
  std::vector<double> values(2 * shift);
  std::copy_n(&memory_[0], shift, values.begin());
  return transposed_jacobian(reverse(p.gradient_program, shift, p.gradient, p.fixed), values, shifted(p.fixed, shift),
                             shifted(p.gradient, shift));
}

Matrix LaplaceSweeps::mode_slopes() const {
  Matrix slopes = -mixed_hessian();
  for (int j = 0; j < slopes.cols(); j++) factor_.solve(slopes.col(j));
  return slopes;
}

}  // namespace tmbpy
