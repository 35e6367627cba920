#include "core/program/deferral.hpp"

#include <algorithm>
#include <limits>

namespace tmbpy {
namespace {

constexpr int fewest_steps = 8, widest_step = 100, never = std::numeric_limits<int>::max();

struct Usage {
  std::vector<Step> steps;
  int lanes = 0, last_position = 0;

  bool is_recursion() const { return std::ssize(steps) >= fewest_steps && lanes < widest_step * std::ssize(steps); }
};

// For each slot, the position in the schedule of the first step that reads it.
std::vector<int> first_reads(const Program& program, Slot slot_count) {
  std::vector<int> first(slot_count, never);
  for (int position = static_cast<int>(program.schedule.size()); position-- > 0;) {
    const auto [batch, begin, end] = program.schedule[position];
    if (batch == Step::of_calls) {
      for (int k = begin; k < end; k++)
        for (const SlotRange range : program.calls[k].reads())
          std::fill_n(first.begin() + range.first, range.size, position);
      continue;
    }
    for (const Column& column : program.batches[batch].in)
      for (int lane = begin, stop = column.index->pattern() == Pattern::uniform ? begin + 1 : end; lane < stop; lane++)
        first[column[lane]] = position;
  }
  return first;
}

bool can_wait(const Column& output, const Usage& usage, const std::vector<int>& first_read) {
  for (const Step& step : usage.steps)
    for (int lane = step.begin; lane < step.end; lane++)
      if (first_read[output[lane]] <= usage.last_position) return false;
  return true;
}

std::vector<Step> merged(std::vector<Step> steps, int batch) {
  if (steps.front().begin > steps.back().begin) std::ranges::reverse(steps);
  std::vector<Step> wide;
  for (const Step& step : steps) {
    if (wide.empty() || wide.back().end != step.begin) wide.push_back({batch, step.begin, 0});
    wide.back().end = step.end;
  }
  return wide;
}

}  // namespace

std::optional<Program> defer_outputs(const Program& program, Slot slot_count) {
  std::vector<Usage> usages(program.batches.size());
  for (int position = 0; position < std::ssize(program.schedule); position++) {
    const Step& step = program.schedule[position];
    if (step.batch == Step::of_calls) continue;
    Usage& usage = usages[step.batch];
    usage.steps.push_back(step);
    usage.lanes += step.end - step.begin;
    usage.last_position = position;
  }
  if (std::ranges::none_of(usages, &Usage::is_recursion)) return {};

  const std::vector<int> first_read = first_reads(program, slot_count);
  Program result{program.batches, {}, program.calls};
  std::vector<std::vector<Step>> deferred(usages.size());
  for (std::size_t i = 0; i < usages.size(); i++) {
    const Usage& usage = usages[i];
    if (!usage.is_recursion()) continue;
    const Batch& batch = program.batches[i];
    std::vector<char> later, now;
    for (const Column& output : batch.out) now.push_back(!later.emplace_back(can_wait(output, usage, first_read)));
    const auto staying = std::ranges::count(now, 1);
    if (staying == std::ssize(now) || (staying > 0 && usage.lanes >= narrowest_tile * std::ssize(usage.steps)))
      continue;
    std::vector<Step> wide = merged(usage.steps, static_cast<int>(result.batches.size()));
    if (4 * wide.size() > usage.steps.size()) continue;
    deferred[i] = std::move(wide);
    result.batches[i] = batch.restricted(now);
    result.batches.push_back(batch.restricted(later));
  }

  for (int position = 0; position < std::ssize(program.schedule); position++) {
    const Step& step = program.schedule[position];
    if (step.batch == Step::of_calls || !result.batches[step.batch].out.empty()) result.schedule.push_back(step);
    if (step.batch != Step::of_calls && position == usages[step.batch].last_position)
      result.schedule.insert(result.schedule.end(), deferred[step.batch].begin(), deferred[step.batch].end());
  }
  return result;
}

}  // namespace tmbpy
