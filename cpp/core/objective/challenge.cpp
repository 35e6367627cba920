#include "core/objective/challenge.hpp"

#include <algorithm>

namespace tmbpy {
namespace {

constexpr double least_gain = 1e-3;
constexpr std::size_t most_swaps = 1000, patience = 16;  // swaps in a row that may fail
constexpr int path_points = 12;

// A rival mode is usually better in some random effects and worse in others, so it is tried piece by piece.
class Splicer {
 public:
  Splicer(Branches<LaplaceSweeps>& branches, const std::vector<int>& random, const Vector& point)
      : branches_(branches),
        random_(random),
        factor_(branches.current().factor()),
        best_(point),
        best_value_(branches.current().value()) {}

  void take_from(const Vector& rival) {
    const FactorPattern& pattern = factor_.pattern();
    // By more than two conditional standard deviations.
    const auto differs = [&](int j) {
      return std::pow(rival[input(j)] - best_[input(j)], 2) * factor_.pivots()[j] > 4;
    };
    std::vector<int> pieces;
    for (int j = 0; j < pattern.size(); j++)
      if (differs(j)) pieces.push_back(j);
    if (pieces.size() > patience) sort_by_promise(pieces, rival);

    for (std::size_t k = 0, stop = patience; k < std::min({pieces.size(), stop, most_swaps}); k++) {
      const int j = pieces[k];
      if (!differs(j)) continue;
      Vector trial = best_;
      trial[input(j)] = rival[input(j)];
      bool accepted = accept(trial);
      if (!accepted) {  // again with those that it is coupled to
        for (int p = pattern.column_start[j]; p < pattern.column_start[j + 1]; p++)
          if (differs(pattern.rows[p])) trial[input(pattern.rows[p])] = rival[input(pattern.rows[p])];
        accepted = accept(trial);
      }
      if (accepted) stop = k + 1 + patience;
    }
    accept(rival);
  }

  std::optional<Vector> result() const { return improved_ ? std::optional(best_) : std::nullopt; }

 private:
  int input(int column) const { return random_[factor_.pattern().original[column]]; }

  LaplaceSweeps& evaluate(const Vector& point) {
    return branches_.follow(as_span(point), [&](auto& sweeps) { sweeps.run(point, Order::gradient); });
  }

  // Each trial costs a sweep over all the data. An effect's own gradient, integrated on the way to the rival, is its
  // share of the change in value, and a few sweeps give that for all of them.
  void sort_by_promise(std::vector<int>& pieces, const Vector& rival) {
    Vector slopes = Vector::Zero(std::ssize(random_)), gradient;
    for (int k = 0; k < path_points; k++) {
      evaluate(best_ + (k + 0.5) / path_points * (rival - best_)).gradient(gradient);
      slopes += gradient.array().isFinite().select(gradient, 0).matrix();
    }
    const auto change = [&](int j) {
      return slopes[factor_.pattern().original[j]] * (rival[input(j)] - best_[input(j)]);
    };
    std::ranges::stable_sort(pieces, {}, change);
  }

  bool accept(const Vector& trial) {
    const double value = evaluate(trial).value();
    if (!(value < best_value_ - least_gain)) return false;
    best_ = trial;
    best_value_ = value;
    return improved_ = true;
  }

  Branches<LaplaceSweeps>& branches_;
  const std::vector<int>& random_;
  SparseCholesky factor_;
  Vector best_;
  double best_value_;
  bool improved_ = false;
};

}  // namespace

std::optional<Vector> challenge_mode(Branches<LaplaceSweeps>& branches, const std::vector<int>& random,
                                     const Vector& point, const Vector& start) {
  if (branches.current().is_gaussian()) return {};
  Splicer splicer(branches, random, point);
  // A search that set off the wrong way from the start values has the true mode on their other side.
  Vector rival = point;
  scatter(2 * gather(start, random) - gather(point, random), random, rival);
  if (find_mode(branches, random, rival).status == ModeStatus::converged) splicer.take_from(rival);
  return splicer.result();
}

}  // namespace tmbpy
