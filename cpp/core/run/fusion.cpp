#include "core/run/fusion.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/run/assembler.hpp"

namespace tmbpy::machine {
namespace {

using Form = TileInstruction::Form;

bool is_arithmetic(const TileInstruction& instruction) {
  constexpr Op ops[] = {Op::add, Op::sub, Op::mul, Op::mulz, Op::div, Op::neg, Op::abs, Op::sqrt, Op::freeze};
  return std::ranges::count(ops, instruction.op) > 0;
}

// Whether the tile loops would take the second operand for a plain factor, given that it is ordinary.
bool scales(const TileInstruction& instruction) {
  return instruction.uniform & 2 && (instruction.op == Op::mulz || instruction.op == Op::div);
}

// One function, for the instructions from `begin` to `end`. Its arguments are those of a TileLoop.
class LoopWriter {
 public:
  LoopWriter(Assembler& code, const TileKernel& kernel, int begin, int end, bool writes)
      : code_(code),
        kernel_(kernel),
        run_(kernel.instructions.subspan(begin, end - begin)),
        outputs_(kernel.outputs.first(writes ? kernel.outputs.size() : 0)),
        values_(kernel.operand_count),
        free_(code.register_count() - reserved) {
    std::iota(free_.begin(), free_.end(), int{reserved});
    for (const TileInstruction& instruction : run_) {
      values_[instruction.to].offset = instruction.offset;
      for (const int operand : {instruction.a, instruction.b, instruction.c}) values_[operand].uses_left++;
    }
    for (const TileInstruction& later : kernel.instructions.subspan(end))
      for (const int operand : {later.a, later.b, later.c}) values_[operand].outlives = true;
    for (const Port& output : kernel.outputs) values_[output.operand].outlives |= !writes;
  }

  int write() {
    add_constants();
    const int entry = code_.position();
    code_.begin_function();
    for (const TileInstruction& instruction : run_)
      if (values_[instruction.to].outlives)
        code_.store_pointer({rdi, 8 * instruction.to}, {rsi, 8 * instruction.offset});
    if (!outputs_.empty()) count_lanes();

    const int top = code_.position();
    if (!outputs_.empty()) {
      code_.note_remaining(remaining);
      code_.apply(subtract, remaining, remaining, constant(step, first));
    }
    for (std::size_t j = 0; j < outputs_.size(); j++)
      if (values_[outputs_[j].operand].offset < 0) write_output(j, fetch(outputs_[j].operand, result));
    for (const TileInstruction& instruction : run_) {
      compute(instruction);
      keep_result(instruction);
    }
    code_.end_loop_and_return(top);
    return entry;
  }

 private:
  enum Register { first, second, result, remaining, reserved };
  enum Constant { sign, step, factors };

  struct Value {
    int offset = -1;  // in the scratch space, if this loop computes it
    int held_in = -1, uses_left = 0;
    bool outlives = false;
  };

  void add_constants() {
    std::vector<double> values{-0.0, static_cast<double>(code_.width)};
    for (const Port& output : outputs_) values.push_back(output.factor);
    for (int lane = 0; lane < code_.width; lane++) values.push_back(lane);
    constants_ = code_.constants(values);
  }

  int constant(int position, int to) {
    code_.point_at(constants_);
    code_.broadcast(to, {rax, 8 * position});
    return to;
  }

  void count_lanes() {
    code_.broadcast_argument(remaining);
    code_.point_at(constants_);
    code_.load(second, {rax, 8 * (factors + static_cast<int>(outputs_.size()))});
    code_.apply(subtract, remaining, remaining, second);
  }

  int fetch(int operand, int spare) {
    const Value& value = values_[operand];
    if (value.held_in >= 0) return value.held_in;
    if (operand < kernel_.uniform_count) {
      code_.broadcast(spare, {rsi, 8 * operand});
    } else if (value.offset >= 0) {
      code_.load(spare, {rsi, 8 * value.offset, true});
    } else {
      code_.load_pointer({rdi, 8 * operand});
      code_.load(spare, {rax, 0, true});
    }
    return spare;
  }

  void compute(const TileInstruction& instruction) {
    const Op op = instruction.op;
    const int a = fetch(instruction.a, first);
    if (instruction.form == Form::broadcast || op == Op::freeze) return code_.move(result, a);
    if (op == Op::sqrt) return code_.apply(square_root, result, 0, a);
    if (op == Op::neg || op == Op::abs)
      return code_.apply(op == Op::neg ? exclusive_or : and_not, result, constant(sign, second), a);
    if (op == Op::div && scales(instruction)) {
      code_.broadcast(second, {rsi, 8 * (kernel_.uniform_count + instruction.b)});
      return code_.apply(multiply, result, a, second);
    }

    const int b = fetch(instruction.b, second);
    const bool absorbs = op == Op::mulz && !scales(instruction);
    Opcode opcode = op == Op::add ? add : op == Op::sub ? subtract : op == Op::div ? divide : multiply;
    if (instruction.form != Form::plain) {
      opcode = instruction.form == Form::plus ? add_product : subtract_product;
      code_.move(result, fetch(instruction.c, result));
    } else if (absorbs) {
      code_.move(result, code_.zero());
    }
    absorbs ? code_.apply_where_nonzero(opcode, result, a, b) : code_.apply(opcode, result, a, b);
  }

  void keep_result(const TileInstruction& instruction) {
    for (const int operand : {instruction.a, instruction.b, instruction.c})
      if (Value& value = values_[operand]; --value.uses_left == 0 && value.held_in >= 0) free_.push_back(value.held_in);
    Value& value = values_[instruction.to];
    if (value.uses_left > 0 && !free_.empty()) {
      code_.move(value.held_in = free_.back(), result);
      free_.pop_back();
    }
    if (value.outlives || (value.uses_left > 0 && value.held_in < 0))
      code_.store({rsi, 8 * value.offset, true}, result);
    for (std::size_t j = 0; j < outputs_.size(); j++)
      if (outputs_[j].operand == instruction.to) write_output(j, result);
  }

  // The last vector runs into other slots, which get their old values back.
  void write_output(std::size_t j, int from) {
    const int position = static_cast<int>(j);
    constant(factors + position, second);
    code_.load_pointer({rdi, 8 * (kernel_.operand_count + position)});
    code_.load(first, {rax, 0, true});
    outputs_[j].sole_writer ? code_.apply(multiply, second, second, from)
                            : code_.apply(scale_and_add, second, from, first);
    code_.keep_outside(second, first);
    code_.store({rax, 0, true}, second);
  }

  Assembler& code_;
  const TileKernel& kernel_;
  std::span<const TileInstruction> run_;
  std::span<const Port> outputs_;
  std::vector<Value> values_;
  std::vector<int> free_;
  int constants_ = 0;
};

std::shared_ptr<const void> make_executable(const std::vector<std::uint8_t>& bytes) {
  const std::size_t size = bytes.size();
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  const std::shared_ptr<void> owner(pages, [size](void* first) { munmap(first, size); });
  std::memcpy(pages, bytes.data(), size);
  return mprotect(pages, size, PROT_READ | PROT_EXEC) == 0 ? owner : nullptr;
}

}  // namespace

std::shared_ptr<const FusedKernel> fuse(const TileKernel& kernel, int vector_width) {
  Assembler code(vector_width);
  FusedKernel fused;
  // Until the code has its place, a loop's instruction has its entry in `offset`.
  const auto loop = [&](int begin, int end, bool writes) {
    return TileInstruction{Form::loop, Op::add, 0, 0, 0, 0, 0, LoopWriter(code, kernel, begin, end, writes).write()};
  };
  const int count = static_cast<int>(kernel.instructions.size());
  int begin = 0;
  for (int k = 0; k < count; k++) {
    const TileInstruction& instruction = kernel.instructions[k];
    if (scales(instruction)) fused.factors.push_back(instruction.b);
    if (is_arithmetic(instruction)) continue;
    if (begin < k) fused.computing.push_back(loop(begin, k, false));
    fused.computing.push_back(instruction);
    begin = k + 1;
  }
  fused.writing = fused.computing;
  fused.writing.push_back(loop(begin, count, true));
  if (begin < count) fused.computing.push_back(loop(begin, count, false));
  std::ranges::sort(fused.factors);
  fused.factors.erase(std::unique(fused.factors.begin(), fused.factors.end()), fused.factors.end());

  if (!(fused.code = make_executable(code.bytes()))) return nullptr;
  for (auto* instructions : {&fused.computing, &fused.writing})
    for (TileInstruction& instruction : *instructions)
      if (instruction.form == Form::loop)
        instruction.loop =
            reinterpret_cast<TileLoop>(reinterpret_cast<std::uintptr_t>(fused.code.get()) + instruction.offset);
  return std::make_shared<FusedKernel>(std::move(fused));
}

}  // namespace tmbpy::machine
