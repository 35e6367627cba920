// The core's side of one run of a compiled template.
#pragma once

#include <exception>
#include <span>

#include "abi/model.hpp"
#include "core/record/layout.hpp"
#include "core/record/tape.hpp"

namespace tmbpy {

struct Library {
  // It stays loaded, since its path names its content and another model may want it.
  explicit Library(std::string file);

  std::string path;
  abi::Entry entry;
};

using Reports = std::vector<std::pair<std::string, Array>>;

class TemplateRun {
 public:
  // The first run, which finds the layout and starts from it.
  TemplateRun(const Library& library, const Arguments& arguments);
  // A later run, at a value for each input: on the tape's scale to record, and otherwise on the template's.
  TemplateRun(const Library& library, const Arguments& arguments, const Layout& layout, std::span<const double> point);

  void run(const abi::Run& options);

  // The results.
  Layout found_layout;
  std::vector<double> point;
  Tape tape;
  Reports reports;
  std::set<std::string> data_read, data_defaulted;

 private:
  template <auto method, auto on_failure, class... Operands>
  static auto guarded(void* self, Operands... operands) -> decltype(on_failure);

  bool data(const abi::Request* request, abi::Array* found);
  bool parameter(const abi::Request* request, abi::Parameter* found);
  bool mark_random(const char* name);
  bool prior(const char* name, abi::Prior* found);
  bool report(const char* name, const abi::Array* array);
  NodeId constant(double value) { return tape.graph.constant(value); }
  NodeId operation(Op op, NodeId a, NodeId b) { return tape.graph.apply(op, a, b); }
  bool objective(NodeId node, NodeId log_prior);
  bool derived(const char* name, const std::int64_t* shape, int rank, const NodeId* nodes);
  bool guard(const abi::Guard* guard);
  bool failure(const char* message, const std::uint64_t* frames, int frame_count);

  const Layout& layout() const { return known_layout_ ? *known_layout_ : found_layout; }
  const ParameterBlock& find_block(const abi::Request& request);
  double input_value(int input) const;
  void add_inputs(const ParameterBlock& block);
  void finish_tape();

  const Library& library_;
  const Arguments& arguments_;
  const Layout* known_layout_ = nullptr;
  bool recording_ = false;

  std::vector<NodeId> input_nodes_;  // on the template's scale
  std::vector<NodeId> log_priors_, log_jacobians_;
  std::vector<Quantity> derived_;
  // What the latest answer to the template points into.
  Shape shape_;
  std::vector<double> values_;
  std::vector<NodeId> nodes_;

  std::exception_ptr refusal_;
  std::string failure_;
  std::vector<std::uint64_t> frames_;
};

}  // namespace tmbpy
