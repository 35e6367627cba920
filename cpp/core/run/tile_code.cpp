#include "core/run/tile_code.hpp"

#include <algorithm>
#include <utility>

#include "core/run/scaled_output.hpp"
#include "math/scalar.hpp"

namespace tmbpy {

using Form = TileInstruction::Form;

class TileCode::Builder {
 public:
  Builder(const Batch& batch, TileCode& code)
      : batch_(batch), kernel_(batch.kernel), code_(code), operand_(kernel_.size(), -1) {
    for (const Column& column : batch.out) roots_.push_back(ScaledOutput(kernel_, column.node).node);
    uses_ = kernel_.count_uses(roots_);
  }

  void build() {
    add_uniform_part();
    add_inputs();
    for (std::size_t j = 0; j < roots_.size(); j++) add_output(batch_.out[j]);
    allocate_registers();
  }

 private:
  bool is_uniform(int operand) const { return operand >= 0 && operand < code_.uniform_count(); }

  void add_uniform_part() {
    const auto add = [&](NodeId id, UniformInstruction instruction) {
      operand_[id] = code_.operand_count_++;
      code_.uniform_.push_back(instruction);
    };
    for (const Column& column : batch_.in)
      if (uses_[column.node] && column.index->pattern() == Pattern::uniform)
        add(column.node, {Op::input, column[0], 0, 0});
    for (NodeId id = 0; id < kernel_.size(); id++) {
      const auto [op, a, b] = kernel_[id];
      if (uses_[id] == 0 || op == Op::input) continue;
      if (op == Op::constant) {
        add(id, {op, 0, 0, kernel_.value(id)});
      } else if (operand_[a] >= 0 && operand_[b] >= 0) {
        add(id, {op, operand_[a], operand_[b], 0});
      }
    }
  }

  Port& add_port(const Column& column, int operand) {
    code_.columns_.push_back(column);
    Port& port = code_.ports_.emplace_back();
    port.operand = operand;
    return port;
  }

  void add_inputs() {
    for (const Column& column : batch_.in)
      if (uses_[column.node] && operand_[column.node] < 0)
        add_port(column, operand_[column.node] = code_.operand_count_++);
    code_.data_ = batch_.data;
    for (const DataColumn& column : batch_.data)
      if (uses_[column.node]) add_port({}, operand_[column.node] = code_.operand_count_++).data = column.values->data();
    code_.input_count_ = code_.port_count();
  }

  void add_output(const Column& column) {
    const auto [node, factor] = ScaledOutput(kernel_, column.node);
    int operand = compute(node);
    if (is_uniform(operand)) operand = emit(Form::broadcast, Op::add, operand, operand, operand);
    Port& port = add_port(column, operand);
    port.factor = factor;
    port.sole_writer = column.sole_writer;
  }

  // Depth first, which keeps few values alive.
  int compute(NodeId id) {
    if (operand_[id] >= 0) return operand_[id];
    const auto [op, a, b] = kernel_[id];
    if ((op == Op::add || op == Op::sub) && fusable(b))
      return operand_[id] = fuse(op == Op::add ? Form::plus : Form::minus, b, a);
    if (op == Op::add && fusable(a)) return operand_[id] = fuse(Form::plus, a, b);
    const int first = compute(a), second = compute(b);
    return operand_[id] = emit(Form::plain, op, first, second, first);
  }

  bool fusable(NodeId id) const {
    return operand_[id] < 0 && uses_[id] == 1 && (kernel_[id].op == Op::mul || kernel_[id].op == Op::mulz);
  }

  int fuse(Form form, NodeId product, NodeId other) {
    const auto [op, a, b] = kernel_[product];
    const int third = compute(other), first = compute(a), second = compute(b);
    return emit(form, op, first, second, third);
  }

  int emit(Form form, Op op, int a, int b, int c) {
    if ((op == Op::mul || op == Op::mulz) && is_uniform(a)) std::swap(a, b);
    const auto uniform = static_cast<std::uint8_t>(is_uniform(a) | is_uniform(b) << 1 | is_uniform(c) << 2);
    code_.instructions_.push_back({form, op, uniform, code_.operand_count_, a, b, c, 0});
    return code_.operand_count_++;
  }

  void allocate_registers() {
    const int count = code_.instruction_count();
    std::vector<int> last_use(code_.operand_count_), held(code_.operand_count_, -1), free;
    for (int k = 0; k < count; k++) {
      const TileInstruction& instruction = code_.instructions_[k];
      last_use[instruction.a] = last_use[instruction.b] = last_use[instruction.c] = k;
    }
    for (int k = code_.input_count_; k < code_.port_count(); k++) last_use[code_.ports_[k].operand] = count;

    int registers = 0;
    for (int k = 0; k < code_.input_count_; k++)
      if (!code_.ports_[k].data && code_.columns_[k].index->pattern() != Pattern::contiguous)
        held[code_.ports_[k].operand] = code_.ports_[k].offset = registers++;
    for (int k = 0; k < count; k++) {
      TileInstruction& instruction = code_.instructions_[k];
      for (const int operand : {instruction.a, instruction.b, instruction.c})
        if (last_use[operand] == k && held[operand] >= 0) free.push_back(std::exchange(held[operand], -1));
      if (free.empty()) free.push_back(registers++);
      held[instruction.to] = instruction.offset = free.back();
      free.pop_back();
    }
    lay_out(registers);
  }

  // Turns register numbers into offsets. The uniform values and their reciprocals come first, and each register has its
  // own padding.
  void lay_out(int registers) {
    constexpr int cache_doubles = 3000;  // three quarters of the smallest first-level cache
    code_.tile_ = std::clamp(cache_doubles / (registers + 2) / 32 * 32, 32, 512);
    const int start = (2 * code_.uniform_count() / padding + 1) * padding, stride = code_.tile_ + padding;
    for (TileInstruction& instruction : code_.instructions_) instruction.offset = start + instruction.offset * stride;
    for (Port& port : code_.ports_) port.offset = start + port.offset * stride;
    code_.scratch_size_ = start + registers * stride;
  }

  const Batch& batch_;
  const Graph& kernel_;
  TileCode& code_;
  std::vector<NodeId> roots_;
  std::vector<int> uses_, operand_;
};

TileCode::TileCode(const Batch& batch) { Builder(batch, *this).build(); }

void TileCode::fuse(int vector_width) {
  const auto outputs = std::span(ports_).subspan(input_count_);
  fused_ = machine::fuse({instructions_, outputs, uniform_count(), operand_count_}, vector_width);
}

bool TileCode::prepare_factors(double* uniform) const {
  for (const int k : fused_->factors) {
    if (!is_ordinary(uniform[k])) return false;
    uniform[uniform_count() + k] = 1 / uniform[k];
  }
  return true;
}

void TileCode::add_ports(const Step& step, std::vector<Port>& ports) const {
  for (std::size_t k = 0; k < ports_.size(); k++) {
    Port& port = ports.emplace_back(ports_[k]);
    if (port.data) continue;
    const Column& column = columns_[k];
    const auto& ends = column.index->segment_ends();
    port.pattern = column.index->pattern(step.begin, step.end);
    port.cycle = static_cast<std::uint8_t>(column.index->cycle());
    port.slots = column.index->slots().data();
    port.segment_ends = ends.data() + (std::ranges::upper_bound(ends, step.begin) - ends.begin());
    port.base = port.pattern == Pattern::uniform      ? column[step.begin]
                : port.pattern == Pattern::contiguous ? column[step.begin] - step.begin
                                                      : column.shift;
  }
}

void TileCode::run(const Port* ports, int begin, int end, const TileMemory& memory, TileRunner run_tiles) const {
  double* values = memory.scratch;
  for (std::size_t k = 0; k < uniform_.size(); k++) {
    const auto [op, a, b, value] = uniform_[k];
    values[k] = op == Op::constant ? value : op == Op::input ? memory.work[a] : evaluate(op, values[a], values[b]);
    memory.operands[k] = values + k;
  }
  const std::span outputs(ports + input_count_, ports + port_count());
  const auto is_plain = [](const Port& port) { return port.pattern == Pattern::contiguous && !port.shares_edges; };
  const bool fuses = fused_ && prepare_factors(values), writes = fuses && std::ranges::all_of(outputs, is_plain);
  const auto& instructions = writes ? fused_->writing : fuses ? fused_->computing : instructions_;
  run_tiles({instructions.data(), ports, outputs.data(), static_cast<int>(instructions.size()), input_count_,
             static_cast<int>(outputs.size()), begin, end, tile_, writes ? operand_count_ : -1},
            memory);
}

void TileScratch::make_room(const TileCode& code) {
  const auto grow = [](auto& values, int size) { values.resize(std::max<std::size_t>(values.size(), size)); };
  grow(values_, code.scratch_size_ + 2 * padding);  // with room to align it
  grow(operands_, code.operand_count_ + code.port_count());
  grow(cursors_, code.port_count());
}

TileMemory TileScratch::beside(double* work) {
  constexpr std::uintptr_t alignment = padding * sizeof(double);
  const auto aligned = (reinterpret_cast<std::uintptr_t>(values_.data()) + alignment - 1) / alignment * alignment;
  return {work, reinterpret_cast<double*>(aligned), operands_.data(), cursors_.data()};
}

}  // namespace tmbpy
