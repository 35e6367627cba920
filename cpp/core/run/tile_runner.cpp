// The tile loops. This file is compiled once for each instruction set, as the function TMBPY_TILE_RUNNER.
// Whatever it calls must be inlined or typed on the vector, or the linker could hand its code to other processors.
#include "core/math/vector.hpp"
#include "core/run/tile.hpp"

namespace tmbpy {
namespace {

using V = xsimd::batch<double>;
constexpr int width = V::size;

int least(int a, int b) { return a < b ? a : b; }

V load(const double* from) { return V::load_unaligned(from); }

V::batch_bool_type first_lanes(int count) {
  static constexpr double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  static_assert(width <= 8);
  return load(numbers) < V(static_cast<double>(count));
}

struct Lanes {
  const double* values;
  V operator()(int i) const { return load(values + i); }
};

struct Uniform {
  V value;
  V operator()(int) const { return value; }
};

// The last vector runs past `count`, into padding or neighbouring slots; those lanes are never written back.
template <class Function, class... Operands>
void for_lanes(double* to, int count, Function function, Operands... operands) {
#pragma GCC unroll 2
  for (int i = 0; i < count; i += width) function(operands(i)...).store_aligned(to + i);
}

// A segment's last store may overshoot, into the next segment's place or the padding.
template <class Source>
void fill(double* to, int count, Source source) {
  for (int i = 0; i < count; i += width) source(i).store_unaligned(to + i);
}

template <class Body>
void with_operand(const double* values, bool uniform, Body body) {
  uniform ? body(Uniform{V(*values)}) : body(Lanes{values});
}

struct Call {
  const TileInstruction& instruction;
  const double *a, *b, *c;
  double* to;
  int count;

  template <class Function>
  void unary(Function function) const {
    for_lanes(to, count, function, Lanes{a});
  }

  template <class Function>
  void binary(Function function) const {
    if (instruction.uniform & 1) return for_lanes(to, count, function, Uniform{V(*a)}, Lanes{b});
    with_operand(b, instruction.uniform & 2, [&](auto second) { for_lanes(to, count, function, Lanes{a}, second); });
  }

  void by_lane() const {
    binary([op = instruction.op](V first, V second) { return simd::by_lane(op, first, second, first, 0); });
  }

  // Cells that differ only in the order of a derivative share a kernel.
  template <class Function>
  void with_order(Function function) const {
    for (int i = 1; i < count && !(instruction.uniform & 2); i++)
      if (b[i] != *b) return by_lane();
    if (instruction.uniform & 1 || *b < 0) return by_lane();
    unary([&, order = static_cast<int>(*b)](V x) { return function(x, order); });
  }

  // A product's uniform factor is always its second.
  template <class Function>
  void ternary(Function function) const {
    with_operand(b, instruction.uniform & 2, [&](auto second) {
      with_operand(c, instruction.uniform & 4,
                   [&](auto third) { for_lanes(to, count, function, Lanes{a}, second, third); });
    });
  }

  bool second_is_ordinary() const { return instruction.uniform & 2 && is_ordinary(*b); }
};

void run_plain(const Call& call) {
  const Op op = call.instruction.op;
  switch (op) {
    case Op::add: return call.binary([](V a, V b) { return a + b; });
    case Op::sub: return call.binary([](V a, V b) { return a - b; });
    case Op::mulz:
      if (!call.second_is_ordinary()) return call.binary([](V a, V b) { return simd::mulz(a, b); });
      [[fallthrough]];
    case Op::mul: return call.binary([](V a, V b) { return a * b; });
    case Op::div:
      if (call.second_is_ordinary()) return call.unary([inverse = V(1 / *call.b)](V a) { return a * inverse; });
      return call.binary([](V a, V b) { return a / b; });
    case Op::less: return call.binary([](V a, V b) { return simd::indicator<V>(a < b); });
    case Op::less_equal: return call.binary([](V a, V b) { return simd::indicator<V>(a <= b); });
    case Op::equal: return call.binary([](V a, V b) { return simd::indicator<V>(a == b); });
    case Op::log_add_exp: return call.binary([](V a, V b) { return simd::log_add_exp(a, b); });
    case Op::normal_ratio: return call.with_order([](V a, int order) { return simd::normal_ratio(a, order); });
    case Op::polygamma: return call.with_order([](V a, int order) { return simd::polygamma(a, order); });
    case Op::stirling_error: return call.with_order([](V a, int order) { return simd::stirling_error(a, order); });
    case Op::freeze: return call.unary([](V a) { return a; });
    case Op::offset: return call.unary([](V) { return V(0.0); });
    case Op::neg: return call.unary([](V a) { return a ^ V(-0.0); });  // xsimd's own loses the sign of zero
    case Op::abs: return call.unary([](V a) { return abs(a); });
    case Op::sqrt: return call.unary([](V a) { return sqrt(a); });
    case Op::exp: return call.unary([](V a) { return simd::exp(a); });
    case Op::expm1: return call.unary([](V a) { return simd::expm1(a); });
    case Op::log: return call.unary([](V a) { return simd::log(a); });
    case Op::log1p: return call.unary([](V a) { return simd::log1p(a); });
    case Op::tanh: return call.unary([](V a) { return simd::tanh(a); });
    case Op::sin: return call.unary([](V a) { return simd::sin(a); });
    case Op::cos: return call.unary([](V a) { return simd::cos(a); });
    case Op::erfc: return call.unary([](V a) { return simd::erfc(a); });
    case Op::logistic: return call.unary([](V a) { return simd::logistic(a); });
    case Op::normal_cdf: return call.unary([](V a) { return simd::normal_cdf(a); });
    case Op::log_normal_cdf: return call.unary([](V a) { return simd::log_normal_cdf(a); });
    case Op::lgamma: return call.unary([](V a) { return simd::lgamma(a); });
    default: return call.by_lane();
  }
}

void run_instruction(const Call& call) {
  const bool absorbs = call.instruction.op == Op::mulz && !call.second_is_ordinary();
  switch (call.instruction.form) {
    case TileInstruction::Form::plain: return run_plain(call);
    case TileInstruction::Form::plus:
      if (absorbs) return call.ternary([](V a, V b, V c) { return simd::mulz_add(a, b, c); });
      return call.ternary([](V a, V b, V c) { return fma(a, b, c); });
    case TileInstruction::Form::minus:
      if (absorbs) return call.ternary([](V a, V b, V c) { return simd::mulz_add(-a, b, c); });
      return call.ternary([](V a, V b, V c) { return fnma(a, b, c); });
    case TileInstruction::Form::broadcast: return fill(call.to, call.count, Uniform{V(*call.a)});
    case TileInstruction::Form::loop: break;
  }
}

// Calls body(offset in the tile, length, first slot) for each segment's part of the tile.
template <class Body>
void for_segments(const Port& port, int& cursor, int begin, int end, Body body) {
  for (int lane = begin; lane < end;) {
    const int segment_end = port.segment_ends[cursor], stop = least(segment_end, end);
    body(lane - begin, stop - lane, port.base + port.slots[lane]);
    cursor += stop == segment_end;
    lane = stop;
  }
}

void gather(const double* work, const Slot* slots, int count, double* to) {
#pragma GCC unroll 4
  for (int i = 0; i < count; i++) to[i] = work[slots[i]];
}

const double* read(const Port& port, const TileMemory& memory, int& cursor, int begin, int end) {
  if (port.data) return port.data + begin;
  const double* work = memory.work;
  double* to = memory.scratch + port.offset;
  switch (port.pattern) {
    case Pattern::contiguous: return work + (port.base + begin);
    case Pattern::uniform: fill(to, end - begin, Uniform{V(work[port.base])}); break;
    case Pattern::runs:
      for_segments(port, cursor, begin, end,
                   [&](int at, int n, Slot slot) { fill(to + at, n, Uniform{V(work[slot])}); });
      break;
    case Pattern::stretches:
      for_segments(port, cursor, begin, end, [&](int at, int n, Slot slot) { fill(to + at, n, Lanes{work + slot}); });
      break;
    case Pattern::periodic: {
      const int count = end - begin, cycle = least(port.cycle, count);
      gather(work + port.base, port.slots + begin, cycle, to);
      for (int at = cycle; at < count; at += cycle) fill(to + at, least(cycle, count - at), Lanes{to});
      break;
    }
    case Pattern::scattered: gather(work + port.base, port.slots + begin, end - begin, to);
  }
  return to;
}

double total(const double* values, int count) {
  V sums[4] = {V(0.0), V(0.0), V(0.0), V(0.0)};
  int i = 0;
  for (; i + 4 * width <= count; i += 4 * width)
    for (int k = 0; k < 4; k++) sums[k] += load(values + i + k * width);
  for (; i + width <= count; i += width) sums[0] += load(values + i);
  sums[1] += select(first_lanes(count - i), load(values + i), V(0.0));
  return reduce_add((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

void write_contiguous(const Port& port, double* to, const double* values, int count) {
  const V factor(port.factor);
  const bool store = port.sole_writer;
  const auto updated = [&](int i) {
    return store ? factor * load(values + i) : fma(factor, load(values + i), load(to + i));
  };
  int i = 0;
  for (; i + width <= count; i += width) updated(i).store_unaligned(to + i);
  if (i == count) return;
  if (!port.shares_edges) return select(first_lanes(count - i), updated(i), load(to + i)).store_unaligned(to + i);
  for (; i < count; i++) to[i] = (store ? 0 : to[i]) + port.factor * values[i];
}

void scatter(const double* values, double factor, const Slot* slots, int count, double* work) {
#pragma GCC unroll 4
  for (int i = 0; i < count; i++) work[slots[i]] += factor * values[i];
}

// Adding to the same few slots lane by lane would wait on memory each time, so the cycles are summed first.
void write_periodic(const Port& port, const double* values, const Slot* slots, int count, double* work) {
  const int cycle = least(port.cycle, count), whole = count / cycle * cycle;
  for (int k = 0; k < cycle; k += width) {
    V sum(0.0);
    for (int at = k; at < whole; at += cycle) sum += load(values + at);
    double sums[width];
    sum.store_unaligned(sums);
    scatter(sums, port.factor, slots + k, least(width, cycle - k), work);
  }
  scatter(values + whole, port.factor, slots + whole, count - whole, work);
}

void write(const Port& port, const double* values, double* work, int& cursor, int begin, int end) {
  const double factor = port.factor;
  switch (port.pattern) {
    case Pattern::uniform: work[port.base] += factor * total(values, end - begin); break;
    case Pattern::contiguous: write_contiguous(port, work + (port.base + begin), values, end - begin); break;
    case Pattern::runs:
      for_segments(port, cursor, begin, end,
                   [&](int at, int n, Slot slot) { work[slot] += factor * total(values + at, n); });
      break;
    case Pattern::stretches:
      for_segments(port, cursor, begin, end,
                   [&](int at, int n, Slot slot) { write_contiguous(port, work + slot, values + at, n); });
      break;
    case Pattern::periodic: write_periodic(port, values, port.slots + begin, end - begin, work + port.base); break;
    case Pattern::scattered: scatter(values, factor, port.slots + begin, end - begin, work + port.base);
  }
}

}  // namespace

void TMBPY_TILE_RUNNER(const TileJob& job, const TileMemory& memory) {
  const double** operands = memory.operands;
  int *input_cursors = memory.cursors, *output_cursors = input_cursors + job.input_count;
  for (int k = 0; k < job.input_count + job.output_count; k++) input_cursors[k] = 0;

  for (int begin = job.begin; begin < job.end; begin += job.tile) {
    const int end = job.end - begin < job.tile ? job.end : begin + job.tile;
    for (int k = 0; k < job.input_count; k++)
      operands[job.inputs[k].operand] = read(job.inputs[k], memory, input_cursors[k], begin, end);
    for (int k = 0; job.first_target >= 0 && k < job.output_count; k++)
      operands[job.first_target + k] = memory.work + (job.outputs[k].base + begin);
    for (int k = 0; k < job.instruction_count; k++) {
      const TileInstruction& step = job.instructions[k];
      if (step.loop) {
        step.loop(operands, memory.scratch, 8 * (end - begin), end - begin);
        continue;
      }
      double* to = memory.scratch + step.offset;
      run_instruction({step, operands[step.a], operands[step.b], operands[step.c], to, end - begin});
      operands[step.to] = to;
    }
    for (int k = 0; job.first_target < 0 && k < job.output_count; k++)
      write(job.outputs[k], operands[job.outputs[k].operand], memory.work, output_cursors[k], begin, end);
  }
}

}  // namespace tmbpy
