// A tape holds only where the template's comparisons of parameters come out as they did when it was recorded.
// This keeps a few tapes, each with its programs, and records another when none of them holds.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <list>

#include "core/graph/interpreter.hpp"
#include "core/record/problem.hpp"

namespace tmbpy {

// `Sweeps` is built for a tape. It has tape(), and guards_hold() for its latest run.
template <class Sweeps>
class Branches {
 public:
  using Build = std::function<Sweeps(std::shared_ptr<const Tape>)>;

  Branches(std::shared_ptr<const Problem> problem, Build build)
      : problem_(std::move(problem)), build_(std::move(build)) {
    known_.push_back(build_(problem_->first_tape()));
  }
  explicit Branches(std::shared_ptr<const Problem> problem)
      : Branches(std::move(problem), [](auto tape) { return Sweeps(std::move(tape)); }) {}

  Sweeps& current() { return known_.front(); }
  const Sweeps& current() const { return known_.front(); }

  // Calls run(sweeps), which must evaluate at the point, until that is on a tape which holds there.
  template <class Run>
  Sweeps& follow(std::span<const double> point, Run run) {
    if (twin_ && holds(*twin_, point)) return run_twin(run);
    twin_.reset();
    std::vector<std::uint64_t> fingerprints;
    for (auto sweeps = known_.begin(); sweeps != known_.end(); ++sweeps) {
      run(*sweeps);
      if (sweeps->guards_hold()) return use(sweeps);
      fingerprints.push_back(sweeps->tape().fingerprint);
    }
    // The new tape's guards are not tested: rounding could break one that is on the edge.
    const std::shared_ptr<const Tape> tape = problem_->record(point, fingerprints);
    if (std::ranges::count(fingerprints, tape->fingerprint) > 0) {
      twin_ = tape;
      return run_twin(run);
    }
    charge(point);
    if (known_.size() == most_kept) known_.pop_back();
    run(known_.emplace_front(build_(tape)));
    return current();
  }

 private:
  static constexpr std::size_t most_kept = 8;
  // The budget is some tens of seconds, or for a large model this many recordings.
  static constexpr double operation_budget = 1e8, overhead = 500;
  static constexpr int free_recordings = 20;

  static bool holds(const Tape& tape, std::span<const double> point) {
    return Interpreter(tape.graph, {tape.broken_guards}, point).value(tape.broken_guards) == 0;
  }

  Sweeps& use(typename std::list<Sweeps>::iterator sweeps) {
    known_.splice(known_.begin(), known_, sweeps);
    return current();
  }

  template <class Run>
  Sweeps& run_twin(Run run) {
    run(use(std::ranges::find(known_, twin_->fingerprint, [](const Sweeps& own) { return own.tape().fingerprint; })));
    return current();
  }

  void charge(std::span<const double> point) {
    spent_ += overhead + current().tape().graph.size();
    if (++recordings_ > free_recordings && spent_ > operation_budget)
      problem_->blame_guard(current().tape(), point,
                            "the template branches on a parameter here, and has been recorded " +
                                std::to_string(recordings_) +
                                " times because of it; write the branch with CppAD::CondExpLt");
  }

  std::shared_ptr<const Problem> problem_;
  Build build_;
  std::list<Sweeps> known_;  // the latest first
  // A recording that differs from a known one in its guards alone, as after a harmless asDouble. It shares its
  // programs.
  std::shared_ptr<const Tape> twin_;
  int recordings_ = 0;
  double spent_ = 0;
};

}  // namespace tmbpy
