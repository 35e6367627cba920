// One recording of a template.
#pragma once

#include "core/record/arguments.hpp"

namespace tmbpy {

// A parameter or an ADREPORT.
struct Quantity {
  std::string name;
  Shape shape;
  std::vector<NodeId> nodes;
};

struct Tape {
  Graph graph;
  NodeId objective = no_node;
  NodeId log_prior = no_node;        // already a part of the objective
  std::vector<Quantity> quantities;  // the parameters first

  // Each guard's node is 1 where the template would branch otherwise than it did, and 0 where the tape holds.
  struct Guard {
    NodeId broken;
    bool freezes_value;
    NodeId operand;  // the first
  };
  std::vector<Guard> guards;
  NodeId broken_guards = no_node;  // their sum
  // Of the objective and the quantities, if there are guards. Tapes with the same one differ in their guards alone.
  std::uint64_t fingerprint = 0;

  std::vector<NodeId> quantity_nodes() const {
    std::vector<NodeId> nodes;
    for (const Quantity& quantity : quantities) nodes.insert(nodes.end(), quantity.nodes.begin(), quantity.nodes.end());
    return nodes;
  }
};

}  // namespace tmbpy
