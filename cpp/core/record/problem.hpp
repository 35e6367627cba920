// A template together with its data: immutable, and shared by every evaluator and thread.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/record/template_run.hpp"

namespace tmbpy {

class Problem {
 public:
  // Records the template at its start values.
  Problem(Library library, Arguments arguments);

  const Library& library() const { return library_; }
  const Arguments& arguments() const { return arguments_; }
  const Layout& layout() const { return layout_; }
  // A point has a value for each input. In a posterior, bounded ones are on their unbounded scale.
  const std::vector<double>& start() const { return start_; }
  const std::shared_ptr<const Tape>& first_tape() const { return first_tape_; }
  const std::set<std::string>& data_read() const { return data_read_; }
  const std::set<std::string>& data_defaulted() const { return data_defaulted_; }
  const std::set<std::string>& data_updatable() const { return data_updatable_; }
  // Those that the template gave at its start values.
  const std::set<std::string>& warnings() const { return warnings_; }

  // A tape with one of the `known` fingerprints needs no checks.
  std::shared_ptr<const Tape> record(std::span<const double> point, std::span<const std::uint64_t> known = {}) const;
  // The same problem, with the same layout, at 0 of the datum that Arguments::normalize names.
  std::shared_ptr<const Problem> without_observations() const;
  // For a single use: the first tape if it has no guards, and otherwise a new one.
  std::shared_ptr<const Tape> tape_at(std::span<const double> point) const;

  // These take the inputs on the template's own scale. With a seed, the SIMULATE blocks run too. The reports come
  // with the warnings of their run.
  std::pair<Reports, std::set<std::string>> report(std::span<const double> values,
                                                   std::optional<std::uint64_t> seed) const;
  double log_prior(std::vector<double> values) const;

  // Throws `message` with the template's line for the first of the tape's guards that is broken at the point.
  [[noreturn]] void blame_guard(const Tape& tape, std::span<const double> point, const std::string& message) const;
  // The same for the operation that makes a node of the tape which is recorded at the point.
  [[noreturn]] void blame_node(NodeId node, std::span<const double> point, const std::string& message) const;

 private:
  [[noreturn]] void blame(const abi::Run& stopping, std::span<const double> point, const std::string& message) const;
  Tape record_unchecked(std::span<const double> point) const;
  bool holds_for_other_observations() const;
  void check_frozen_values(const Tape& tape, std::span<const double> recorded_at) const;

  Library library_;
  Arguments arguments_;
  Layout layout_;
  std::vector<double> start_;
  std::shared_ptr<const Tape> first_tape_;
  std::set<std::string> data_read_, data_defaulted_, data_updatable_, warnings_;
};

}  // namespace tmbpy
