#include "core/program/cells.hpp"

#include <algorithm>
#include <utility>

namespace tmbpy {
namespace {

// A sum of more terms than this is split into its summands.
constexpr int longest_inline_sum = 8;
// An operand that is ready this many operations before its user leaves the user's cell. In a recursion, that
// moves whatever does not depend on the previous step into one wide batch.
constexpr int hoisting_gap = 40;
// Past these sizes a cell has probably swallowed several steps of a recursion. Its shape is then rare, and its
// second derivatives grow with the square of its inputs.
constexpr int most_operations = 256, most_varying_reads = 12;

class CellFinder {
 public:
  CellFinder(const Graph& graph, const std::vector<NodeId>& outputs, const std::vector<char>& input_varies)
      : graph_(graph),
        outputs_(outputs),
        uses_(graph.count_uses(outputs)),
        facts_(graph.size()),
        any_varies_(graph),
        highest_(graph) {
    cells_.varies.resize(graph.size());
    for (NodeId id = 0; id < graph.size(); id++)
      if (uses_[id]) measure(id, input_varies);
  }

  Cells find() {
    assign_owners();
    if (split_oversized_cells()) assign_owners();
    std::reverse(cells_.list.begin(), cells_.list.end());
    return std::move(cells_);
  }

 private:
  static constexpr int unclaimed = -1, shared = -2, inside_sum = -3;

  struct Facts {
    int height = 0;
    std::uint16_t tree_size = 0;  // of the operations that only this node uses
    std::uint8_t terms = 1;       // if it is read as a sum; capped just above longest_inline_sum
    bool must_store = false;
  };

  static bool is_linear(Op op) { return op == Op::add || op == Op::sub || op == Op::neg; }
  bool is_long_sum(NodeId id) const { return facts_[id].terms > longest_inline_sum; }
  bool is_private(NodeId operand, NodeId user) const {
    return uses_[operand] == 1 && cells_.varies[operand] == cells_.varies[user] && !facts_[operand].must_store;
  }

  void measure(NodeId id, const std::vector<char>& input_varies) {
    const auto [op, a, b] = graph_[id];
    if (op == Op::result) {
      cells_.varies[id] = static_cast<char>(any_varies_(a, [&](NodeId operand) { return cells_.varies[operand]; }));
      facts_[id].height = 1 + highest_(a, [&](NodeId operand) { return facts_[operand].height; });
      return;
    }
    if (is_leaf(op)) {
      cells_.varies[id] = op == Op::input && input_varies[a];
      return;
    }
    cells_.varies[id] = cells_.varies[a] | cells_.varies[b];
    int terms = 0, tree_size = 1;
    const auto add_operand = [&](NodeId operand) {
      const bool own = is_private(operand, id);
      terms += own ? facts_[operand].terms : 1;
      if (own) tree_size += facts_[operand].tree_size;
    };
    add_operand(a);
    if (is_binary(op)) add_operand(b);

    Facts& facts = facts_[id];
    facts.height = 1 + std::max(facts_[a].height, facts_[b].height);
    if (is_linear(op)) facts.terms = static_cast<std::uint8_t>(std::min(terms, longest_inline_sum + 1));
    facts.tree_size = static_cast<std::uint16_t>(is_long_sum(id) ? 0 : tree_size);
    facts.must_store = facts.tree_size > most_operations;
  }

  // Users come before operands here, so a node's owner is settled by the time it is reached.
  void assign_owners() {
    owner_.assign(graph_.size(), unclaimed);
    cells_.stored.assign(graph_.size(), 0);
    cells_.list.clear();
    sizes_.clear();
    for (int k = static_cast<int>(outputs_.size()); k-- > 0;) {
      const NodeId id = outputs_[k];
      if (uses_[id] == 1 && is_long_sum(id)) {
        split_sum(id, k, Cell::Kind::output);
      } else {
        claim(id, open({k, id, Cell::Kind::output, false}));
      }
    }
    for (NodeId id = graph_.size(); id-- > 0;) {
      const auto [op, a, b] = graph_[id];
      if (op == Op::copy && uses_[id]) owner_[id] = shared;
      if (owner_[id] == unclaimed || owner_[id] == inside_sum || is_leaf(op)) continue;
      cells_.stored[id] = owner_[id] == shared || facts_[id].must_store || is_long_sum(id);
      if (is_long_sum(id)) {
        split_sum(id, id, Cell::Kind::summand);
        continue;
      }
      if (cells_.stored[id]) owner_[id] = open({id, id, Cell::Kind::value, false});
      sizes_[owner_[id]].operations++;
      claim_operand(a, id);
      if (b != a) claim_operand(b, id);
    }
  }

  void split_sum(NodeId sum, int target, Cell::Kind kind) {
    links_.push_back({sum, false});
    while (!links_.empty()) {
      const auto [link, negated] = links_.back();
      links_.pop_back();
      owner_[link] = inside_sum;
      const auto add_term = [&](NodeId term, bool minus, bool is_running_total) {
        // An output's first few terms would otherwise stay together, and tie unrelated parts of the model.
        const bool is_link =
            is_long_sum(term) || (is_running_total && kind == Cell::Kind::output && facts_[term].terms > 1);
        if (is_private(term, sum) && is_link) {
          links_.push_back({term, minus});
        } else {
          const int cell = open({target, term, kind, minus});
          claim(term, cells_.varies[term] == cells_.varies[sum] ? cell : shared);
        }
      };
      const auto [op, a, b] = graph_[link];
      if (op != Op::neg) add_term(b, negated != (op == Op::sub), false);
      add_term(a, negated != (op == Op::neg), true);
    }
  }

  void claim_operand(NodeId operand, NodeId user) {
    const int height = facts_[operand].height;
    const bool early = height > 2 && facts_[user].height - height > hoisting_gap;
    claim(operand, early || cells_.varies[operand] != cells_.varies[user] ? shared : owner_[user]);
  }

  void claim(NodeId id, int cell) { owner_[id] = owner_[id] == unclaimed || owner_[id] == cell ? cell : shared; }

  int open(const Cell& cell) {
    cells_.list.push_back(cell);
    sizes_.emplace_back();
    return static_cast<int>(sizes_.size()) - 1;
  }

  // Stores every value that an oversized cell uses twice, which leaves only trees.
  bool split_oversized_cells() {
    const auto inside_cell = [&](NodeId id) { return owner_[id] >= 0 && !is_leaf(graph_[id].op); };
    if (std::ranges::none_of(sizes_, [](Size size) { return size.operations > 2 * most_varying_reads; })) return false;
    std::vector<int> last_reader(graph_.size(), unclaimed);
    for (NodeId id = 0; id < graph_.size(); id++) {
      if (!inside_cell(id)) continue;
      for (const NodeId operand : {graph_[id].a, graph_[id].b})
        if (cells_.varies[operand] && (cells_.stored[operand] || is_leaf(graph_[operand].op)))
          sizes_[owner_[id]].varying_reads += std::exchange(last_reader[operand], owner_[id]) != owner_[id];
    }
    bool changed = false;
    for (NodeId id = 0; id < graph_.size(); id++) {
      if (!inside_cell(id) || uses_[id] == 1 || cells_.stored[id]) continue;
      const Size size = sizes_[owner_[id]];
      if (size.operations > most_operations || size.varying_reads > most_varying_reads)
        changed = facts_[id].must_store = true;
    }
    return changed;
  }

  struct Size {
    int operations = 0, varying_reads = 0;
  };

  const Graph& graph_;
  const std::vector<NodeId>& outputs_;
  std::vector<int> uses_;
  std::vector<int> owner_;
  std::vector<Facts> facts_;
  OperandMaximum any_varies_, highest_;
  std::vector<Size> sizes_;
  std::vector<std::pair<NodeId, bool>> links_;
  Cells cells_;
};

}  // namespace

Cells find_cells(const Graph& graph, const std::vector<NodeId>& outputs, const std::vector<char>& input_varies) {
  return CellFinder(graph, outputs, input_varies).find();
}

}  // namespace tmbpy
