#include "core/run/stream.hpp"

#include <algorithm>
#include <numeric>

#include "core/run/scaled_output.hpp"
#include "math/scalar.hpp"

namespace tmbpy {

using Code = ScalarInstruction::Code;

// In the order of the codes: the name, the slot that it starts from, and the result.
#define TMBPY_CODES(X)                                         \
  X(add, a, latest + work[next->b])                            \
  X(sub, a, latest - work[next->b])                            \
  X(mul, a, latest* work[next->b])                             \
  X(mulz, a, mulz(latest, work[next->b]))                      \
  X(div, a, latest / work[next->b])                            \
  X(other, a, evaluate(next->op, latest, work[next->b]))       \
  X(add_mul, to, latest + work[next->a] * work[next->b])       \
  X(sub_mul, to, latest - work[next->a] * work[next->b])       \
  X(add_mulz, to, latest + mulz(work[next->a], work[next->b])) \
  X(sub_mulz, to, latest - mulz(work[next->a], work[next->b]))

// Each instruction jumps straight to the next one's code. A switch in a loop takes three jumps, and those set the pace.
void run_stream(std::span<const ScalarInstruction> instructions, double* work) {
#define TMBPY_LABELS(name, start, result) &&name, &&name##_to_latest,
  static const void* const labels[] = {TMBPY_CODES(TMBPY_LABELS)};
  const ScalarInstruction *next = instructions.data(), *end = next + instructions.size();
  double latest = 0;
  if (next == end) return;
  goto* labels[static_cast<int>(next->code)];

#define TMBPY_BODIES(name, start, result)              \
  name:                                                \
  latest = work[next->start];                          \
  name##_to_latest : work[next->to] = latest = result; \
  if (++next == end) [[unlikely]]                      \
    return;                                            \
  goto* labels[static_cast<int>(next->code)];
  TMBPY_CODES(TMBPY_BODIES)
}

namespace {

Code code_of(Op op) {
  switch (op) {
    case Op::add: return Code::add;
    case Op::sub: return Code::sub;
    case Op::mul: return Code::mul;
    case Op::mulz: return Code::mulz;
    case Op::div: return Code::div;
    default: return Code::other;
  }
}

Code accumulation(Op sum, Op product) {
  if (product == Op::mul) return sum == Op::add ? Code::add_mul : Code::sub_mul;
  return sum == Op::add ? Code::add_mulz : Code::sub_mulz;
}

}  // namespace

void StreamBuilder::add(ScalarInstruction instruction) {
  auto& [code, op, to, a, b] = instruction;
  if (b == latest && (code == Code::add || code == Code::mul || code == Code::mulz)) std::swap(a, b);
  if ((code >= Code::add_mul ? to : a) == latest) code = static_cast<Code>(static_cast<int>(code) + 1);
  latest = to;
  instructions.push_back(instruction);
}

Slot StreamBuilder::add_literal(double value) {
  literals.push_back({slot_count, value});
  return slot_count++;
}

LaneCode::LaneCode(const Batch& batch, StreamBuilder& stream) : batch_(batch), slots_(batch.kernel.size()) {
  const Graph& kernel = batch.kernel;
  const auto add_position = [&](Slot slot) {
    slots_.push_back(slot);
    return static_cast<int>(slots_.size()) - 1;
  };

  // An output's last product is fused with the addition, and a stored value is computed where it belongs.
  const std::vector<int> all_uses = batch.count_uses();
  std::vector<ScalarInstruction> writes;
  std::vector<NodeId> roots;
  std::vector<char> in_place(kernel.size());
  for (const Column& column : batch.out) {
    if (column.sole_writer && !is_leaf(kernel[column.node].op) && !in_place[column.node]) {
      in_place[column.node] = 1;
      output_positions_.push_back(roots.emplace_back(column.node));
      continue;
    }
    const int to = output_positions_.emplace_back(add_position(0));
    const auto [node, factor] = ScaledOutput(kernel, column.node);
    const auto [op, a, b] = kernel[node];
    const bool unit = factor == 1 || factor == -1;
    if (!column.sole_writer && unit && (op == Op::mulz || op == Op::mul) && all_uses[node] == 1) {
      writes.push_back({accumulation(factor == 1 ? Op::add : Op::sub, op), op, to, a, b});
      roots.insert(roots.end(), {a, b});
    } else {
      const int scale = add_position(stream.add_literal(factor));
      writes.push_back({column.sole_writer ? Code::mul : Code::add_mul, op, to, roots.emplace_back(node), scale});
    }
  }

  const std::vector<int> uses = kernel.count_uses(roots);
  const auto is_private = [&](NodeId id) { return uses[id] == 1 && !is_leaf(kernel[id].op); };
  // In x + a * b, x is computed where the sum belongs, and the product is added to it.
  std::vector<int> place(kernel.size());
  std::iota(place.begin(), place.end(), 0);
  for (NodeId id = kernel.size(); id-- > 0;) {
    const auto [op, a, b] = kernel[id];
    if (uses[id] == 0 || op == Op::input || place[id] < 0) continue;
    slots_[id] = op == Op::constant ? stream.add_literal(kernel.value(id)) : stream.slot_count++;
    if (op == Op::constant) continue;
    const Node product = kernel[b];
    if ((op == Op::add || op == Op::sub) && is_private(a) && is_private(b) &&
        (product.op == Op::mul || product.op == Op::mulz)) {
      instructions_.push_back({accumulation(op, product.op), op, place[id], product.a, product.b});
      place[a] = place[id];
      place[b] = -1;
    } else {
      instructions_.push_back({code_of(op), op, place[id], a, b});
    }
  }
  std::ranges::reverse(instructions_);
  instructions_.insert(instructions_.end(), writes.begin(), writes.end());
}

void LaneCode::unroll(const Step& step, StreamBuilder& stream) {
  for (int lane = step.begin; lane < step.end; lane++) {
    for (const Column& column : batch_.in) slots_[column.node] = column[lane];
    for (const DataColumn& column : batch_.data) slots_[column.node] = stream.add_literal((*column.values)[lane]);
    for (std::size_t j = 0; j < batch_.out.size(); j++) slots_[output_positions_[j]] = batch_.out[j][lane];
    for (const auto [code, op, to, a, b] : instructions_) stream.add({code, op, slots_[to], slots_[a], slots_[b]});
  }
}

}  // namespace tmbpy
