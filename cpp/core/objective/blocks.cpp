#include "core/objective/blocks.hpp"

#include <numeric>

#include "core/objective/dependence.hpp"
#include "core/objective/separation.hpp"
#include "core/program/derive.hpp"

namespace tmbpy {
namespace {

std::vector<int> lasting_blocks(const Tape& tape, const std::vector<int>& random) {
  return tape.guards.empty() ? find_blocks(tape, random) : std::vector<int>(random.size(), 0);
}

std::vector<Slot> consecutive(Slot first, int count) {
  std::vector<Slot> slots(count);
  std::iota(slots.begin(), slots.end(), first);
  return slots;
}

}  // namespace

Blocks::Sweeps::Sweeps(std::shared_ptr<const Tape> recorded, const std::vector<int>& random,
                       const std::vector<int>& blocks, bool with_gradient)
    : own_tape(std::move(recorded)) {
  Tape extended = *own_tape;
  std::vector<NodeId> outputs = add_block_sums(extended, random, blocks);
  count = static_cast<int>(outputs.size());
  outputs.push_back(extended.broken_guards);

  const Cut parts = cut(extended.graph, outputs, input_flags(extended.graph, random));
  first_output = parts.output(0);
  adjoint_shift = parts.slot_count();
  Slot slot_count = 2 * adjoint_shift;
  setup = std::make_shared<Executable>(parts.setup, slot_count);
  forward = std::make_shared<Executable>(parts.main, slot_count);
  if (with_gradient) {
    Program whole = parts.setup;
    whole.append(parts.main);
    backward = std::make_shared<Executable>(
        reverse(whole, adjoint_shift, consecutive(first_output, count), consecutive(0, parts.input_count)), slot_count);
  }
  for (const auto& program : {backward, forward, setup})
    if (program) program->install(memory);
}

Blocks::Blocks(std::shared_ptr<const Problem> problem, bool with_gradient)
    : random_(problem->layout().inputs(true)),
      of_effects_(lasting_blocks(*problem->first_tape(), random_)),
      branches_(problem, [random = random_, blocks = of_effects_, with_gradient](auto tape) {
        return Sweeps(std::move(tape), random, blocks, with_gradient);
      }) {}

Eigen::Map<const Vector> Blocks::values(const Point& point, const Point& shift) {
  shifted_ = point;
  scatter(gather(point, random_) + shift, random_, shifted_);
  const Sweeps& sweeps = branches_.follow(as_span(shifted_), [&](Sweeps& candidate) {
    Vector::Map(&candidate.memory[0], point.size()) = shifted_;
    if (candidate.set_up_at.size() == 0 || candidate.set_up_at != point) {
      candidate.setup->run(candidate.memory);
      candidate.set_up_at = point;
    }
    candidate.forward->run(candidate.memory);
  });
  return {&sweeps.memory[sweeps.first_output], sweeps.count};
}

Eigen::Map<const Vector> Blocks::gradient(const Vector& weights) {
  Sweeps& sweeps = branches_.current();
  Vector::Map(&sweeps.memory[sweeps.adjoint_shift + sweeps.first_output], sweeps.count) = weights;
  sweeps.backward->run(sweeps.memory);
  return {&sweeps.memory[sweeps.adjoint_shift], shifted_.size()};
}

}  // namespace tmbpy
