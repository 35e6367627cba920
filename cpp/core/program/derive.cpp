#include "core/program/derive.hpp"

#include <algorithm>

#include "core/graph/symbolic.hpp"
#include "core/program/colouring.hpp"
#include "core/program/edge_pushing.hpp"

namespace tmbpy {
namespace {

Batch without_outputs(const Batch& batch) { return {batch.kernel, batch.in, {}, batch.data, batch.lanes}; }

Symbol read_adjoint(Batch& batch, const Column& output, Slot shift) {
  return {batch.kernel, batch.in.emplace_back(output.shifted(batch.kernel.input(), shift)).node};
}

// Rules such as those of exp and division use their own result, which the forward pass has already stored.
void reuse_result(Batch& derivative, const Column& output) {
  const Op op = derivative.kernel[output.node].op;
  if (!output.sole_writer || is_leaf(op) || op == Op::neg || op == Op::mul) return;
  derivative.kernel.turn_into_input(output.node);
  derivative.in.push_back(output.shifted(output.node, 0));
}

Batch reverse_batch(const Batch& batch, Slot shift) {
  Batch result = without_outputs(batch);
  std::vector<Seed> seeds;
  for (const Column& output : batch.out) seeds.push_back({output.node, read_adjoint(result, output, shift)});
  const std::vector<Symbol> adjoint = adjoints(result.kernel, seeds);
  for (const Column& input : batch.in)
    if (!adjoint[input.node].is_zero()) result.out.push_back(input.shifted(adjoint[input.node].node(), shift));
  if (batch.out.size() == 1) reuse_result(result, batch.out[0]);
  return result;
}

// The adjoint of the first output is 1, so its cells give their value and their derivatives in one pass.
// With `local`, it also notes the cell's own first and second derivatives there.
Batch gradient_batch(const Cut& cut, const Batch& batch, LocalDerivatives* local) {
  Batch result = without_outputs(batch);
  Graph& kernel = result.kernel;
  const Column& output = batch.out[0];
  const bool terminal = output[0] == cut.output(0);
  if (terminal) result.out.push_back(output);
  const Symbol one(kernel, kernel.constant(1));
  const Symbol weight = terminal ? one : read_adjoint(result, output, cut.slot_count());
  const std::vector<Symbol> slope = adjoints(kernel, {{output.node, one}});

  std::vector<Column> active;
  for (const Column& input : batch.in) {
    if (!cut.varies[input[0]] || slope[input.node].is_zero()) continue;
    result.out.push_back(input.shifted((weight * slope[input.node]).node(), cut.slot_count()));
    if (!local) continue;
    active.push_back(input);
    const NodeId first = slope[input.node].node();
    if (!terminal) local->first.push_back({first, output, input});
    const std::vector<Symbol> second = adjoints(kernel, {{first, one}});
    for (const Column& other : active)
      if (!second[other.node].is_zero()) local->second.push_back({(weight * second[other.node]).node(), input, other});
  }
  reuse_result(result, output);
  return result;
}

}  // namespace

Program reverse(const Program& program, Slot shift, const std::vector<Slot>& seeded, const std::vector<Slot>& wanted) {
  Program result = prune(program, SlotSet(shift, seeded));
  for (Batch& batch : result.batches) batch = reverse_batch(batch, shift);
  for (Call& call : result.calls) call.reverse(shift);
  std::ranges::reverse(result.schedule);
  return prune(result, SlotSet(2 * shift, shifted(wanted, shift)));
}

Derivatives differentiate(const Cut& cut, Order order, WideSums wide_sums) {
  Derivatives result{cut.main, cut.slot_count(), {}, 2 * cut.slot_count()};
  std::erase_if(result.program.schedule, [&](const Step& step) {
    return step.batch != Step::of_calls && cut.main.batches[step.batch].out[0][0] == cut.output(0);
  });

  Program backward = prune(cut.main, SlotSet(cut.slot_count(), {cut.output(0)}));
  std::ranges::reverse(backward.schedule);
  for (Call& call : backward.calls) call.reverse(cut.slot_count());
  std::vector<LocalDerivatives> local(backward.batches.size());
  for (std::size_t i = 0; i < local.size(); i++)
    backward.batches[i] = gradient_batch(cut, backward.batches[i], order == Order::hessian ? &local[i] : nullptr);
  if (order == Order::hessian) {
    const Colouring colouring(cut);
    if (colouring.largest_block() < narrowest_kept_sum) wide_sums = WideSums::eliminate;
    auto hessian = push_edges(cut, local, wide_sums, colouring.cost(backward), backward, result.slot_count);
    if (!hessian) return colouring.with_hessian(differentiate(cut, Order::gradient));
    result.hessian = std::move(*hessian);
  }
  result.program.append(backward);
  return result;
}

}  // namespace tmbpy
