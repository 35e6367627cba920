#include "core/objective/quadrature.hpp"

#include <Eigen/Cholesky>

#include "core/error.hpp"

namespace tmbpy {
namespace {

constexpr int widest_block = 8, most_nodes = 20'000;

using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor, widest_block, widest_block>;

Roles with_moving_nodes(Roles roles) {
  roles.pulls_mode = true;
  return roles;
}

}  // namespace

Quadrature::Quadrature(std::shared_ptr<const Problem> problem, Vector nodes, Vector weights)
    : Laplace(problem, with_moving_nodes(Roles::of(*problem))),
      blocks_(problem, /*with_gradient=*/true),
      nodes_(std::move(nodes)),
      log_weights_(weights.array().log()),
      members_(blocks_.count()) {
  for (const int block : blocks_.of_effects()) {
    places_.push_back(static_cast<int>(members_[block].size()));
    members_[block].push_back(static_cast<int>(places_.size()) - 1);
  }
  const auto& widest = *std::ranges::max_element(members_, {}, [](const auto& block) { return block.size(); });
  width_ = static_cast<int>(widest.size());
  if (width_ > widest_block || std::pow(nodes_.size(), width_) > most_nodes)
    throw Error(
        Error::Kind::too_large,
        "quadrature takes independent blocks of at most " + std::to_string(widest_block) + " random effects and " +
            std::to_string(most_nodes) + " nodes, but the block of " +
            problem->layout().input_name(random()[widest[0]]) + " has " + std::to_string(width_) + " effects, and so " +
            std::to_string(nodes_.size()) + "^" + std::to_string(width_) + " nodes" +
            (problem->first_tape()->guards.empty() ? "" : "; a template that branches on a parameter is one block"));
  for (int i = 0; i < width_; i++) node_count_ *= static_cast<int>(nodes_.size());
}

// In the lower triangle.
double& Quadrature::entry(Matrix& all, MatrixEntry at) const {
  const auto [column, row] = std::minmax(places_[at.row], places_[at.column]);
  return all(row, blocks_.of_effects()[at.row] * width_ + column);
}

void Quadrature::find_roots(const LaplaceSweeps& sweeps) {
  roots_.setZero(width_, blocks_.count() * width_);
  const std::vector<MatrixEntry>& entries = sweeps.hessian_entries();
  for (std::size_t k = 0; k < entries.size(); k++)
    if (blocks_.of_effects()[entries[k].row] == blocks_.of_effects()[entries[k].column])
      entry(roots_, entries[k]) = sweeps.hessian_values()[k];
  for (int block = 0; block < blocks_.count(); block++) {
    auto root = square(roots_, block);
    const Eigen::LLT<Small> factor(root);
    root.setIdentity();
    for (auto column : root.colwise()) factor.matrixU().solveInPlace(column);
  }
}

// A narrower block ignores the last coordinates, whose weights add up to one.
Eigen::ArrayXd Quadrature::log_terms(int node) {
  z_.resize(width_);
  double log_weight = 0;
  for (int i = 0; i < width_; i++, node /= static_cast<int>(nodes_.size())) {
    z_[i] = nodes_[node % nodes_.size()];
    log_weight += log_weights_[node % nodes_.size()];
  }
  Eigen::ArrayXd terms = mode_values_ + log_weight;
  shift_.setZero();
  for (int block = 0; block < blocks_.count(); block++) {
    for (int j = 0; j < std::ssize(members_[block]); j++) {
      terms[block] += z_[j] * z_[j] / 2;
      for (int i = 0; i <= j; i++) shift_[members_[block][i]] += roots_(i, block * width_ + j) * z_[j];
    }
  }
  terms -= blocks_.values(mode_, shift_).array();
  return terms.isNaN().select(-INFINITY, terms);  // outside the effects' domain there is no mass
}

double Quadrature::value(const Point& x) {
  const double laplace = Laplace::value(x);
  if (!std::isfinite(laplace)) return laplace;
  mode_ = complete(x);
  find_roots(*at_mode(x));
  shift_.setZero(std::ssize(random()));
  mode_values_ = blocks_.values(mode_, shift_);
  // The sums are near one, and no term can be large unless there is a far lower mode.
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(blocks_.count());
  for (int node = 0; node < node_count_; node++) sums += log_terms(node).exp();
  log_sums_ = sums.log();
  return log_sums_.allFinite() ? laplace - log_sums_.sum() : NAN;
}

double Quadrature::value_and_gradient(const Point& x, Eigen::Ref<Vector> gradient) {
  const double result = value(x);
  if (!std::isfinite(result)) {
    gradient.setConstant(NAN);
    return result;
  }

  // First with the nodes held. `moments` collects the means of z g', where g is the gradient in a block's effects.
  shift_.setZero();
  blocks_.values(mode_, shift_);
  Vector in_inputs = -blocks_.gradient(Vector::Ones(blocks_.count()));
  Matrix moments = Matrix::Zero(roots_.rows(), roots_.cols());
  for (int node = 0; node < node_count_; node++) {
    const Eigen::ArrayXd log_shares = log_terms(node) - log_sums_;
    const auto slopes = blocks_.gradient((log_shares < -700).select(0, log_shares.exp()));
    in_inputs += slopes;
    for (int i = 0; i < std::ssize(random()); i++)
      moments.col(blocks_.of_effects()[i] * width_ + places_[i]) += slopes[random()[i]] * z_;
  }

  // Then through L, by the derivative of the Cholesky factor, and with that of log det(H) / 2.
  for (int block = 0; block < blocks_.count(); block++) {
    const Small root = square(roots_, block);
    Small inner = -square(moments, block).lazyProduct(root);
    inner.triangularView<Eigen::StrictlyUpper>().setZero();
    inner.diagonal() = (inner.diagonal().array() + 1) / 2;
    const Small right = inner.lazyProduct(root.transpose()), full = root.lazyProduct(right);
    square(moments, block) = full + full.transpose();
    square(moments, block).diagonal() /= 2;
  }
  LaplaceSweeps& sweeps = *at_mode(x);
  std::vector<double> in_hessian;
  for (const MatrixEntry at : sweeps.hessian_entries())
    in_hessian.push_back(blocks_.of_effects()[at.row] == blocks_.of_effects()[at.column] ? entry(moments, at) : 0);
  gradient = gather(in_inputs, fixed()) + sweeps.pull_back_hessian(1, gather(in_inputs, random()), in_hessian);
  return result;
}

std::string Quadrature::failure() const {
  const std::string inner = Laplace::failure();
  return inner.empty() && !log_sums_.allFinite() ? "the quadrature's sum is not finite" : inner;
}

}  // namespace tmbpy
