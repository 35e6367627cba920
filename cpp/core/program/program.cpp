#include "core/program/program.hpp"

#include <algorithm>
#include <cstring>

namespace tmbpy {

std::vector<int> Batch::count_uses() const {
  std::vector<NodeId> roots;
  for (const Column& column : out) roots.push_back(column.node);
  return kernel.count_uses(roots);
}

Batch Batch::restricted(const std::vector<char>& outputs) const {
  Batch kept{kernel, in, {}, data, lanes};
  for (std::size_t j = 0; j < out.size(); j++)
    if (outputs[j]) kept.out.push_back(out[j]);
  const std::vector<int> uses = kept.count_uses();
  const auto unused = [&](const auto& column) { return uses[column.node] == 0; };
  std::erase_if(kept.in, unused);
  std::erase_if(kept.data, unused);
  return kept;
}

void Program::append(const Program& later) {
  const int offset = static_cast<int>(batches.size()), call_offset = static_cast<int>(calls.size());
  calls.insert(calls.end(), later.calls.begin(), later.calls.end());
  batches.insert(batches.end(), later.batches.begin(), later.batches.end());
  for (const auto [batch, begin, end] : later.schedule)
    schedule.push_back(batch == Step::of_calls ? Step{batch, begin + call_offset, end + call_offset}
                                               : Step{batch + offset, begin, end});
}

SlotSet::SlotSet(Slot slot_count, const std::vector<Slot>& slots) : members_(slot_count) {
  for (const Slot slot : slots) members_[slot] = 1;
}

bool SlotSet::meets(const Column& column, const Step& step) const {
  const int end = column.index->pattern() == Pattern::uniform ? step.begin + 1 : step.end;
  for (int lane = step.begin; lane < end; lane++)
    if (members_[column[lane]]) return true;
  return false;
}

bool SlotSet::meets(SlotRange range) const { return std::memchr(members_.data() + range.first, 1, range.size); }

void SlotSet::insert(const Column& column, const Step& step) {
  const Index& index = *column.index;
  char* members = members_.data() + column.shift;
  if (index.slots().empty()) {
    std::fill(members + index[step.begin], members + index[step.end - 1] + 1, 1);
  } else {
    const Slot* slots = index.slots().data();
    for (int lane = step.begin, end = step.end; lane < end; lane++) members[slots[lane]] = 1;
  }
}

namespace {

// The outputs of a batch that have been found to matter so far, and the nodes that those use.
struct Demand {
  std::vector<char> outputs;
  std::vector<NodeId> roots;
  std::vector<int> uses;
};

bool needs_step(const Batch& batch, const Step& step, const SlotSet& needed, Demand& demand) {
  demand.outputs.resize(batch.out.size());
  const std::size_t known = demand.roots.size();
  bool wanted = false;
  for (std::size_t j = 0; j < batch.out.size(); j++) {
    if ((wanted && demand.outputs[j]) || !needed.meets(batch.out[j], step)) continue;
    wanted = true;
    if (!demand.outputs[j]) demand.roots.push_back(batch.out[j].node);
    demand.outputs[j] = 1;
  }
  if (demand.roots.size() > known) demand.uses = batch.kernel.count_uses(demand.roots);
  return wanted;
}

void keep_needed_calls(const Program& program, const Step& step, SlotSet& needed, Program& kept) {
  const int begin = static_cast<int>(kept.calls.size());
  for (int k = step.begin; k < step.end; k++) {
    const Call& call = program.calls[k];
    if (std::ranges::none_of(call.writes(), [&](SlotRange range) { return needed.meets(range); })) continue;
    for (const SlotRange range : call.reads()) needed.insert(range);
    kept.calls.push_back(call);
  }
  if (const int end = static_cast<int>(kept.calls.size()); end > begin)
    kept.schedule.push_back({Step::of_calls, begin, end});
}

}  // namespace

Program prune(const Program& program, SlotSet& needed) {
  Program kept;
  std::vector<Demand> demands(program.batches.size());
  for (auto step = program.schedule.rbegin(); step != program.schedule.rend(); ++step) {
    if (step->batch == Step::of_calls) {
      keep_needed_calls(program, *step, needed, kept);
      continue;
    }
    const Batch& batch = program.batches[step->batch];
    Demand& demand = demands[step->batch];
    if (!needs_step(batch, *step, needed, demand)) continue;
    for (const Column& column : batch.in)
      if (demand.uses[column.node]) needed.insert(column, *step);
    kept.schedule.push_back(*step);
  }
  std::reverse(kept.schedule.begin(), kept.schedule.end());

  std::vector<int> position(demands.size());
  for (std::size_t i = 0; i < demands.size(); i++) {
    position[i] = static_cast<int>(kept.batches.size());
    if (!demands[i].roots.empty()) kept.batches.push_back(program.batches[i].restricted(demands[i].outputs));
  }
  for (Step& step : kept.schedule)
    if (step.batch != Step::of_calls) step.batch = position[step.batch];
  return kept;
}

}  // namespace tmbpy
