// A function to minimise or sample. It holds a work space and a warm start, so each thread needs its own clone.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/linalg/dense.hpp"
#include "core/record/problem.hpp"

namespace tmbpy {

using Point = Eigen::Ref<const Vector>;

inline std::span<const double> as_span(const Point& x) { return {x.data(), static_cast<std::size_t>(x.size())}; }

class Objective {
 public:
  explicit Objective(std::shared_ptr<const Problem> problem) : problem_(std::move(problem)) {}
  virtual ~Objective() = default;

  virtual std::unique_ptr<Objective> clone() const = 0;
  virtual int size() const = 0;

  // A bad point gives a value that is not finite, and failure() then says why.
  virtual double value(const Point& x) = 0;
  virtual double value_and_gradient(const Point& x, Eigen::Ref<Vector> gradient) = 0;
  virtual std::string failure() const = 0;

  // A value for each of the problem's inputs, with those that are integrated out at their mode.
  virtual Vector complete(const Point& x) = 0;
  // Takes from a complete point whatever is not in x: the updatable data, and a start for the inner search.
  virtual void restart(const Point&) {}

  const std::shared_ptr<const Problem>& problem() const { return problem_; }

 private:
  std::shared_ptr<const Problem> problem_;
};

}  // namespace tmbpy
