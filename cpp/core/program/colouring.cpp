#include "core/program/colouring.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/disjoint_sets.hpp"
#include "core/graph/block_operator.hpp"

namespace tmbpy {
namespace {

// Each colour has its own copy of the work array, and a block counts as dense.
constexpr std::size_t most_colours = 12;

Batch set_to_one(std::vector<Slot> slots) {
  Batch batch;
  batch.lanes = static_cast<int>(slots.size());
  batch.out.push_back({batch.kernel.constant(1), std::make_shared<Index>(std::move(slots))});
  return batch;
}

}  // namespace

// A cell joins what it reads and what it writes, except that the outputs, which are only sums, join nothing.
Colouring::Colouring(const Cut& cut) : blocks_(cut.input_count) {
  DisjointSets sets(cut.slot_count());
  for (const Batch& batch : cut.main.batches) {
    const Column* first = cut.is_output(batch.out[0][0]) ? nullptr : &batch.out[0];
    for (const Column& input : batch.in) {
      if (!cut.varies[input[0]]) continue;
      for (int lane = 0; first && lane < batch.lanes; lane++) sets.join((*first)[lane], input[lane]);
      if (!first) first = &input;
    }
  }
  for (const Call& call : cut.main.calls) {
    if (!call.block->linear_map()) continue;  // any other has no derivatives
    for (const auto [first, size] : {call.reads()[0], call.writes()[0]})
      for (Slot slot = first; slot < first + size; slot++)
        if (cut.varies[slot]) sets.join(call.results, slot);
  }
  for (Slot input = 0; input < cut.input_count; input++) {
    if (!cut.varies[input]) continue;
    std::vector<Slot>& block = blocks_[sets.find(input)];
    block.push_back(input);
    colours_ = std::max(colours_, block.size());
  }
}

double Colouring::cost(const Program& gradient) const {
  if (colours_ > most_colours) return INFINITY;
  double accesses = 0;
  for (const auto [batch, begin, end] : gradient.schedule)
    if (batch != Step::of_calls)
      accesses +=
          static_cast<double>((gradient.batches[batch].in.size() + gradient.batches[batch].out.size()) * (end - begin));
  return 0.4 * static_cast<double>(colours_) * accesses;
}

Derivatives Colouring::with_hessian(Derivatives derivatives) const {
  const Program gradient = derivatives.program;
  const Slot size = derivatives.slot_count;
  for (std::size_t colour = 0; colour < colours_; colour++) {
    const Slot shift = std::exchange(derivatives.slot_count, derivatives.slot_count + size);
    std::vector<Slot> seeded, seeds, rows;
    for (const std::vector<Slot>& block : blocks_) {
      if (colour >= block.size()) continue;
      seeds.push_back(shift + seeded.emplace_back(derivatives.gradient + block[colour]));
      for (std::size_t k = colour; k < block.size(); k++)
        derivatives.hessian.push_back({rows.emplace_back(block[k]), block[colour], shift + block[k]});
    }
    const int lanes = static_cast<int>(seeds.size());
    derivatives.program.append({{set_to_one(std::move(seeds))}, {{0, 0, lanes}}});
    derivatives.program.append(reverse(gradient, shift, seeded, rows));
  }
  return derivatives;
}

}  // namespace tmbpy
