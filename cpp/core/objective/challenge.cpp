#include "core/objective/challenge.hpp"

namespace tmbpy {
namespace {

constexpr double least_gain = 1e-3;
constexpr int most_swaps = 1000;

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
    const auto input = [&](int j) { return random_[pattern.original[j]]; };
    // By more than two conditional standard deviations.
    const auto differs = [&](int j) {
      return std::pow(rival[input(j)] - best_[input(j)], 2) * factor_.pivots()[j] > 4;
    };
    for (int j = 0, swaps = 0; j < pattern.size() && swaps < most_swaps; j++) {
      if (!differs(j)) continue;
      swaps++;
      Vector trial = best_;
      trial[input(j)] = rival[input(j)];
      if (accept(trial)) continue;
      // Again with those that it is coupled to.
      for (int p = pattern.column_start[j]; p < pattern.column_start[j + 1]; p++)
        if (differs(pattern.rows[p])) trial[input(pattern.rows[p])] = rival[input(pattern.rows[p])];
      accept(trial);
    }
    accept(rival);
  }

  std::optional<Vector> result() const { return improved_ ? std::optional(best_) : std::nullopt; }

 private:
  bool accept(const Vector& trial) {
    const double value =
        branches_.follow(as_span(trial), [&](auto& sweeps) { sweeps.run(trial, Order::gradient); }).value();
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
