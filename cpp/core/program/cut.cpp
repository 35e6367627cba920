#include "core/program/cut.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "core/graph/expansion.hpp"
#include "core/program/cells.hpp"

namespace tmbpy {
namespace {

// A cell's expression up to its leaves, operands first. A leaf has its column in `a`, and whether it varies in `b`.
struct CellShape {
  std::vector<Node> nodes;
  Cell::Kind kind;
  bool first_output, varies;

  bool operator==(const CellShape&) const = default;
};

struct ShapeHash {
  std::size_t operator()(const CellShape& shape) const {
    std::uint64_t hash = 0;
    for (const Node& node : shape.nodes) hash = std::rotl(hash, 5) + node.hash();
    return hash;
  }
};

// The cells of one shape.
struct Family {
  CellShape shape;
  int width;
  std::vector<NodeId> leaves;  // `width` for each cell
  std::vector<int> targets, levels;
};

// For each of the graph's calls. The level is 0 if nothing needs it.
struct CallFacts {
  int level = 0;
  bool varies = false;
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

void sort_by_level(Family& family) {
  if (std::ranges::is_sorted(family.levels)) return;
  std::vector<int> order(family.levels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int cell) { return family.levels[cell]; });
  const auto reorder = [&](std::vector<int>& values, std::size_t width) {
    std::vector<int> sorted(values.size());
    for (std::size_t i = 0; i < order.size(); i++) std::copy_n(&values[order[i] * width], width, &sorted[i * width]);
    values = std::move(sorted);
  };
  reorder(family.leaves, family.width);
  reorder(family.targets, 1);
  reorder(family.levels, 1);
}

// Numbering the slots family by family makes a batch's output contiguous. Targets are slots afterwards.
std::vector<Slot> assign_slots(const Graph& graph, const Cells& cells, const std::vector<CallFacts>& calls,
                               std::vector<Family>& families, Cut& result) {
  std::vector<Slot> slot_of(graph.size(), -1);
  const auto assign = [&](NodeId id, bool varies) {
    slot_of[id] = result.slot_count();
    result.varies.push_back(varies);
    result.rank.push_back(result.input_count + id);
  };
  for (std::size_t k = 0; k < calls.size(); k++)
    for (const int bundle : graph.calls()[k].operands)
      if (auto [id, count] = graph.nodes_of(bundle); calls[k].level > 0 && slot_of[id] < 0)
        for (; count-- > 0; id++) assign(id, cells.varies[id]);
  for (std::size_t k = 0; k < calls.size(); k++)
    for (int i = 0; calls[k].level > 0 && i < graph.calls()[k].block->result_size; i++)
      assign(graph.calls()[k].results + i, calls[k].varies);
  for (Family& family : families)
    for (int& target : family.targets) {
      if (family.shape.kind == Cell::Kind::output) {
        target = result.output(target);
        continue;
      }
      if (slot_of[target] < 0) assign(target, cells.varies[target]);
      target = slot_of[target];
    }
  return slot_of;
}

NodeId add_leaf_column(Batch& batch, const Graph& graph, const Family& family, const Node& leaf,
                       const std::vector<Slot>& slot_of) {
  const auto at = [&](int lane) { return family.leaves[static_cast<std::size_t>(lane) * family.width + leaf.a]; };
  int same = 1;
  while (same < batch.lanes && at(same) == at(0)) same++;
  const int count = same == batch.lanes ? 1 : batch.lanes;
  if (leaf.op == Op::constant && count == 1) return batch.kernel.constant(graph.value(at(0)));

  const NodeId node = batch.kernel.input();
  if (leaf.op == Op::constant) {
    auto values = std::make_shared<std::vector<double>>(count + padding, 1.0);
    for (int lane = 0; lane < count; lane++) (*values)[lane] = graph.value(at(lane));
    batch.data.push_back({node, std::move(values)});
  } else {
    std::vector<Slot> slots(count);
    for (int lane = 0; lane < count; lane++)
      slots[lane] = graph[at(lane)].op == Op::input ? graph[at(lane)].a : slot_of[at(lane)];
    batch.in.push_back({node, std::make_shared<Index>(std::move(slots))});
  }
  return node;
}

Batch make_batch(const Graph& graph, Family& family, const std::vector<Slot>& slot_of) {
  Batch batch;
  batch.lanes = static_cast<int>(family.targets.size());
  std::vector<NodeId> nodes;
  for (const Node& node : family.shape.nodes)
    nodes.push_back(is_leaf(node.op) ? add_leaf_column(batch, graph, family, node, slot_of)
                                     : batch.kernel.apply(node.op, nodes[node.a], nodes[node.b]));
  const auto index = std::make_shared<Index>(std::move(family.targets));
  batch.out.push_back({nodes.back(), index, 0, family.shape.kind == Cell::Kind::value && index->slots().empty()});
  return batch;
}

Program make_program(const Graph& graph, std::vector<Family>& families, const std::vector<CallFacts>& calls,
                     const std::vector<Slot>& slot_of, bool varies) {
  Program program;
  std::vector<std::pair<int, Step>> steps;
  for (std::size_t k = 0; k < calls.size(); k++) {
    if (calls[k].level == 0 || calls[k].varies != varies) continue;
    const auto& [block, operands, results] = graph.calls()[k];
    const auto first_slot = [&](int bundle) { return bundle == no_bundle ? 0 : slot_of[graph.nodes_of(bundle).first]; };
    const int position = static_cast<int>(program.calls.size());
    program.calls.push_back({block, {first_slot(operands[0]), first_slot(operands[1])}, slot_of[results]});
    if (!steps.empty() && steps.back().first == calls[k].level) {
      steps.back().second.end++;
    } else {
      steps.push_back({calls[k].level, {Step::of_calls, position, position + 1}});
    }
  }
  for (Family& family : families) {
    if (family.shape.varies != varies) continue;
    const int batch = static_cast<int>(program.batches.size());
    const int lanes = program.batches.emplace_back(make_batch(graph, family, slot_of)).lanes;
    for (int begin = 0, end = 0; begin < lanes; begin = end) {
      while (end < lanes && family.levels[end] == family.levels[begin]) end++;
      steps.push_back({family.levels[begin], {batch, begin, end}});
    }
  }
  std::ranges::stable_sort(steps, {}, [](const auto& step) { return step.first; });
  for (const auto& [level, step] : steps) program.schedule.push_back(step);
  return program;
}

}  // namespace

Cut cut(const Graph& graph, const std::vector<NodeId>& outputs, const std::vector<char>& input_varies,
        VaryingCalls varying_calls) {
  if (varying_calls == VaryingCalls::expand) {
    const auto expansion =
        expand_calls(graph, outputs, input_varies, [](const BlockOperator& block) { return !block.linear_map(); });
    if (expansion) return cut(expansion->graph, expansion->roots, input_varies, VaryingCalls::keep);
  }
  const Cells cells = find_cells(graph, outputs, input_varies);
  std::vector<CallFacts> calls(graph.calls().size());
  std::vector<Family> families = FamilyFinder(graph, cells, calls).find();
  for (Family& family : families) sort_by_level(family);

  Cut result;
  result.input_count = graph.input_count();
  result.output_count = static_cast<Slot>(outputs.size());
  result.varies = input_varies;
  result.varies.resize(input_varies.size() + outputs.size(), 1);
  result.rank.resize(result.varies.size());
  std::iota(result.rank.begin(), result.rank.begin() + result.input_count, 0);
  const std::vector<Slot> slot_of = assign_slots(graph, cells, calls, families, result);
  result.setup = make_program(graph, families, calls, slot_of, false);
  result.main = make_program(graph, families, calls, slot_of, true);
  return result;
}

}  // namespace tmbpy
