#include "core/objective/laplace.hpp"

#include "core/objective/challenge.hpp"
#include "core/objective/expansion.hpp"

namespace tmbpy {

Laplace::Laplace(std::shared_ptr<const Problem> problem, const Roles& roles)
    : Objective(problem),
      branches_(problem, [roles](auto tape) { return LaplaceSweeps(roles, std::move(tape)); }),
      fixed_(roles.fixed),
      random_(roles.random),
      point_(Vector::Map(problem->start().data(), std::ssize(problem->start()))) {}

Laplace::Laplace(std::shared_ptr<const Problem> problem) : Laplace(problem, Roles::of(*problem)) {
  if (!problem->arguments().normalize.empty()) normaliser_.emplace_back(problem->without_observations());
}

bool Laplace::search_from(const Vector& start, Pace pace) {
  scatter(start, random_, point_);
  if (anchored_) branches_.current().start_with_factor(anchor_ ? &anchor_->precision : nullptr);
  mode_ = point_.hasNaN() ? Mode{ModeStatus::not_finite} : find_mode(branches_, random_, point_, pace);
  return mode_.status == ModeStatus::converged;
}

bool Laplace::search_from_anchor(const Point& x) {
  if (!anchor_) return false;
  const bool predicts = anchor_->slopes.size() > 0;
  return (predicts && search_from(anchor_->mode + anchor_->slopes * (x - anchor_->fixed))) ||
         search_from(anchor_->mode);
}

double Laplace::value(const Point& x) { return solve(x); }

double Laplace::solve(const Point& x) {
  if (value_ && gather(point_, fixed_) == x) return *value_;
  value_.reset();
  gradient_.reset();
  scatter(x, fixed_, point_);
  const bool warm = anchored_ ? search_from_anchor(x) : best_mode_.size() > 0 && search_from(best_mode_);
  const auto start = gather(problem()->start(), random_);
  if (!warm && !search_from(start) && !search_from(start, Pace::short_steps)) return *(value_ = NAN);

  value_ = branches_.current().marginal();
  for (Laplace& normaliser : normaliser_) *value_ -= normaliser.value(x);
  if (*value_ < best_value_ || follows_) {
    best_value_ = *value_;
    best_mode_ = gather(point_, random_);
  }
  return *value_;
}

double Laplace::value_and_gradient(const Point& x, Eigen::Ref<Vector> gradient) {
  const double result = solve(x);
  if (!gradient_)
    gradient_ = std::isfinite(result) ? branches_.current().marginal_gradient() : Vector::Constant(size(), NAN);
  gradient = *gradient_;
  for (Laplace& normaliser : normaliser_) {
    Vector slopes(size());
    normaliser.value_and_gradient(x, slopes);
    gradient -= slopes;
  }
  return result;
}

Vector Laplace::complete(const Point& x) {
  if (at_mode(x)) return point_;
  Vector point = point_;
  scatter(Vector::Constant(std::ssize(random_), NAN), random_, point);
  return point;
}

void Laplace::restart(const Point& point) {
  point_ = point;
  value_.reset();
  best_mode_ = gather(point, random_);
  best_value_ = INFINITY;
  for (Laplace& normaliser : normaliser_) normaliser.restart(point);
}

LaplaceSweeps* Laplace::at_mode(const Point& x) { return std::isfinite(solve(x)) ? &branches_.current() : nullptr; }

const SparseCholesky* Laplace::precision(const Point& x) {
  return at_mode(x) ? &branches_.current().factor() : nullptr;
}

std::optional<ConditionalGaussian> Laplace::conditional(const Point& x) {
  if (!at_mode(x)) return {};
  const LaplaceSweeps& sweeps = branches_.current();
  return ConditionalGaussian{x, gather(point_, random_), sweeps.mode_slopes(), sweeps.factor()};
}

void Laplace::anchor_at(const Point& point, bool predicts) {
  best_mode_ = gather(point, random_);
  const Vector x = gather(point, fixed_);
  if (const SparseCholesky* factor = precision(x))
    anchor_ = std::make_shared<ConditionalGaussian>(
        predicts ? *conditional(x) : ConditionalGaussian{x, gather(point_, random_), {}, *factor});
  anchored_ = true;
}

bool Laplace::improve_mode(const Point& x) {
  if (!at_mode(x)) return false;
  value_.reset();  // the sweeps leave the mode
  const auto lower = challenge_mode(branches_, random_, point_, Vector::Map(problem()->start().data(), point_.size()));
  if (!lower) return false;
  best_mode_ = gather(*lower, random_);
  best_value_ = INFINITY;
  return true;
}

double Laplace::draw(const Point& x, Vector noise, Vector& point) {
  point = complete(x);
  if (!std::isfinite(*value_)) return NAN;
  const double proposal = branches_.current().value() + 0.5 * noise.squaredNorm();
  branches_.current().factor().solve_root(noise);
  scatter(gather(point, random_) + noise, random_, point);
  value_.reset();  // the sweeps leave the mode
  const auto run = [&](LaplaceSweeps& sweeps) { sweeps.run(point, Order::gradient); };
  const double joint = branches_.follow(as_span(point), run).value();
  return std::isnan(joint) ? -INFINITY : proposal - joint;
}

double Laplace::expansion_error(const Point& x, const Matrix& noise) {
  if (!at_mode(x)) return NAN;
  if (branches_.current().is_gaussian()) return 0;
  value_.reset();  // the sweeps leave the mode
  return expand_error(branches_, random_, point_, noise);
}

std::string Laplace::failure() const {
  const std::string culprit = mode_.culprit < 0 ? "" : problem()->layout().input_name(mode_.culprit);
  switch (mode_.status) {
    case ModeStatus::converged:
      if (normaliser_.empty() || normaliser_[0].failure().empty()) break;
      return "with " + problem()->arguments().normalize + " = 0, " + normaliser_[0].failure();
    case ModeStatus::not_finite:
      return culprit.empty() ? "the template's value or its gradient is not finite at the random effects' start values"
                             : "the inner Hessian is not finite in the random effect " + culprit;
    case ModeStatus::not_positive_definite:
      return "the inner Hessian is not positive definite: the objective has no minimum in the random effect " + culprit;
    case ModeStatus::flat: return "the objective has no curvature at its lowest point in the random effect " + culprit;
    case ModeStatus::stalled:
      return "the inner optimisation can find no lower point, though the gradient in the random effect " + culprit +
             " is not zero; the objective may not be smooth there";
    case ModeStatus::out_of_iterations:
      return "the inner optimisation does not converge: the random effect " + culprit + " keeps moving";
  }
  return "";
}

}  // namespace tmbpy
