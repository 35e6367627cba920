#include "core/program/cut.hpp"

#include <algorithm>
#include <numeric>

#include "core/graph/expansion.hpp"
#include "core/program/lane_order.hpp"

namespace tmbpy {
namespace {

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
    program.batches.push_back(make_batch(graph, family, slot_of));
    for (const Step& step : steps_of(family, batch)) steps.push_back({family.levels[step.begin], step});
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
  std::vector<Family> families = find_families(graph, cells, calls);
  order_lanes(families, graph.size());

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
