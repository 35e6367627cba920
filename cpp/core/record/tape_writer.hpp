// Builds a tape from what a template sends.
#pragma once

#include <string>
#include <unordered_map>

#include "core/record/tape.hpp"

namespace tmbpy {

// The public functions are those of abi::Host.
class TapeWriter {
 public:
  int block(const abi::Block* block, const abi::BlockValues* values);
  NodeId constant(double value) { return tape.graph.constant(value); }
  NodeId operation(Op op, NodeId a, NodeId b) { return tape.graph.apply(op, a, b); }
  int bundle(const NodeId* nodes, int count) { return tape.graph.bundle({nodes, nodes + count}); }
  NodeId call(int block, int first, int second) { return tape.graph.call(blocks_[block], {first, second}); }
  bool objective(NodeId node, NodeId log_prior);
  bool derived(const char* name, const std::int64_t* shape, int rank, const NodeId* nodes);
  bool guard(const abi::Guard* guard);

  // Once the tape has the parameters as its quantities.
  void finish(const std::vector<NodeId>& log_priors, const std::vector<NodeId>& log_jacobians);

  Tape tape;

 private:
  void take_fingerprint();

  std::vector<std::shared_ptr<const BlockOperator>> blocks_;
  std::unordered_map<std::string, int> blocks_by_content_;
  std::vector<Quantity> derived_;
};

}  // namespace tmbpy
