#include "core/program/families.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>

namespace tmbpy {
namespace {

struct ShapeHash {
  std::size_t operator()(const CellShape& shape) const {
    std::uint64_t hash = 0;
    for (const Node& node : shape.nodes) hash = std::rotl(hash, 5) + node.hash();
    return hash;
  }
};

class FamilyFinder {
 public:
  FamilyFinder(const Graph& graph, const Cells& cells, std::vector<CallFacts>& calls)
      : graph_(graph), cells_(cells), calls_(calls), deepest_(graph), visits_(graph.size()) {}

  std::vector<Family> find() {
    for (const Cell& cell : cells_.list) {
      describe(cell);
      // Outputs wait until the end, so that all of a shape make one step.
      const int level = cell.kind == Cell::Kind::output ? std::numeric_limits<int>::max() : depth_ + 1;
      if (cell.kind != Cell::Kind::output) visits_[cell.target].level = std::max(visits_[cell.target].level, level);
      Family& family = family_of_shape();
      family.leaves.insert(family.leaves.end(), leaves_.begin(), leaves_.end());
      family.targets.push_back(cell.target);
      family.levels.push_back(level);
    }
    return std::move(families_);
  }

 private:
  void describe(const Cell& cell) {
    const bool output = cell.kind == Cell::Kind::output;
    shape_.nodes.clear();
    shape_.kind = cell.kind;
    shape_.first_output = output && cell.target == 0;
    shape_.varies = output || cells_.varies[cell.target];
    leaves_.clear();
    depth_ = 0;
    cell_number_++;
    const NodeId top = cell.kind == Cell::Kind::value ? add_operation(cell.top) : visit(cell.top);
    if (cell.negated) add({Op::neg, top, top});
  }

  NodeId visit(NodeId id) {
    const Op op = graph_[id].op;
    // Equal data are a coincidence, so each constant gets a column of its own.
    if (op == Op::constant) return add_leaf(op, id);
    Visit& seen = visits_[id];
    if (seen.cell == cell_number_) return seen.position;
    seen.cell = cell_number_;
    if (!is_leaf(op) && !cells_.stored[id]) return seen.position = add_operation(id);
    if (op == Op::result) {
      seen.level = 1 + deepest_(graph_[id].a, [&](NodeId operand) { return visits_[operand].level; });
      calls_[graph_[id].a] = {seen.level, cells_.varies[id] != 0};
    }
    depth_ = std::max(depth_, seen.level);
    return seen.position = add_leaf(Op::input, id);
  }

  NodeId add_operation(NodeId id) {
    const auto [op, a, b] = graph_[id];
    const NodeId first = visit(a);
    return add({op, first, b == a ? first : visit(b)});
  }

  NodeId add_leaf(Op op, NodeId id) {
    leaves_.push_back(id);
    return add({op, static_cast<NodeId>(leaves_.size()) - 1, cells_.varies[id]});
  }

  NodeId add(Node node) {
    shape_.nodes.push_back(node);
    return static_cast<NodeId>(shape_.nodes.size()) - 1;
  }

  Family& family_of_shape() {
    if (families_.empty() || families_[latest_].shape != shape_) {
      const auto [entry, is_new] = positions_.try_emplace(shape_, families_.size());
      if (is_new) families_.push_back({shape_, static_cast<int>(leaves_.size()), {}, {}, {}});
      latest_ = entry->second;
    }
    return families_[latest_];
  }

  struct Visit {
    int cell = 0, level = 0;
    NodeId position = 0;
  };

  const Graph& graph_;
  const Cells& cells_;
  std::vector<CallFacts>& calls_;
  OperandMaximum deepest_;
  std::vector<Visit> visits_;
  std::vector<Family> families_;
  std::unordered_map<CellShape, std::size_t, ShapeHash> positions_;
  std::size_t latest_ = 0;
  // The cell in hand.
  CellShape shape_;
  std::vector<NodeId> leaves_;
  int depth_ = 0, cell_number_ = 0;
};

}  // namespace

std::vector<Family> find_families(const Graph& graph, const Cells& cells, std::vector<CallFacts>& calls) {
  return FamilyFinder(graph, cells, calls).find();
}

}  // namespace tmbpy
