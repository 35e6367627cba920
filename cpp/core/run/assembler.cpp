#include "core/run/assembler.hpp"

#include <bit>

namespace tmbpy::machine {
namespace {

constexpr Opcode move_in{1, 0x10}, move_out{1, 0x11}, move_aligned{1, 0x28}, bitwise_and{1, 0x54}, compare{1, 0xC2},
    spread{2, 0x19}, blend_by_mask{2, 0x65}, blend_by_vector{3, 0x4B};
constexpr int not_equal = 4, greater = 14, wide = 0x48;
// AVX2 has no mask registers, and uses the last vectors instead.
constexpr int nonzero_mask = 1, remaining_mask = 2, nonzero_vector = 13, remaining_vector = 14, spare_vector = 15;

}  // namespace

void Assembler::emit(std::initializer_list<int> bytes) {
  for (const int byte : bytes) bytes_.push_back(static_cast<std::uint8_t>(byte));
}

void Assembler::emit_word(int word) { emit({word, word >> 8, word >> 16, word >> 24}); }

// Offsets always take four bytes, since AVX-512 scales shorter ones.
void Assembler::address(int reg, Address memory) {
  emit({0x80 | (reg & 7) << 3 | (memory.plus_rcx ? 4 : memory.base)});
  if (memory.plus_rcx) emit({rcx << 3 | memory.base});
  emit_word(memory.offset);
}

// EVEX or VEX. Both hold the registers' upper bits inverted.
void Assembler::prefix(Opcode opcode, int reg, int source, int other, int mask) {
  const int extensions = (~reg & 8) << 4 | (~other & 24) << 2, first = (~source & 15) << 3;
  if (has_mask_registers()) {
    emit({0x62, extensions | (~reg & 16) | opcode.map, 0x85 | first, 0x40 | (~source & 16) >> 1 | mask, opcode.byte});
  } else {
    emit({0xC4, extensions | opcode.map, opcode.wide_in_vex << 7 | first | 5, opcode.byte});
  }
}

void Assembler::on_registers(Opcode opcode, int reg, int source, int other, int mask) {
  prefix(opcode, reg, source, other, mask);
  emit({0xC0 | (reg & 7) << 3 | (other & 7)});
}

void Assembler::on_memory(Opcode opcode, int reg, Address memory) {
  prefix(opcode, reg, 0, 0, 0);
  address(reg, memory);
}

int Assembler::constants(const std::vector<double>& values) {
  const int first = position();
  for (const double value : values) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    emit_word(static_cast<int>(bits));
    emit_word(static_cast<int>(bits >> 32));
  }
  return first;
}

void Assembler::begin_function() {
  emit({0xF3, 0x0F, 0x1E, 0xFA});  // endbr64
  emit({0x31, 0xC9});              // xor ecx, ecx
  apply(exclusive_or, zero(), zero(), zero());
}

void Assembler::end_loop_and_return(int top) {
  emit({wide, 0x83, 0xC1, 8 * width});  // add rcx
  emit({wide, 0x39, 0xD1});             // cmp rcx, rdx
  emit({0x0F, 0x8C});                   // jl
  emit_word(top - position() - 4);
  emit({0xC5, 0xF8, 0x77});  // vzeroupper, or the SSE code that follows would wait on the upper halves
  emit({0xC3});
}

void Assembler::load_pointer(Address from) {
  emit({wide, 0x8B});
  address(rax, from);
}

void Assembler::store_pointer(Address to, Address pointee) {
  emit({wide, 0x8D});  // lea
  address(rax, pointee);
  emit({wide, 0x89});
  address(rax, to);
}

void Assembler::point_at(int target) {
  emit({wide, 0x8D, 0x05});  // lea rax, [rip + ...]
  emit_word(target - position() - 4);
}

void Assembler::load(int to, Address from) { on_memory(move_in, to, from); }
void Assembler::broadcast(int to, Address from) { on_memory(spread, to, from); }
void Assembler::broadcast_argument(int to) { on_registers(spread, to, 0, 0); }
void Assembler::store(Address to, int from) { on_memory(move_out, from, to); }
void Assembler::apply(Opcode opcode, int to, int a, int b) { on_registers(opcode, to, a, b); }

void Assembler::move(int to, int from) {
  if (to != from) on_registers(move_aligned, to, 0, from);
}

void Assembler::compare_with_zero(int to, int value, int predicate, int mask) {
  on_registers(compare, to, value, zero(), mask);
  emit({predicate});
}

void Assembler::blend(int to, int no, int yes, int mask) {
  if (has_mask_registers()) return on_registers(blend_by_mask, to, no, yes, mask);
  on_registers(blend_by_vector, to, no, yes);
  emit({mask << 4});
}

void Assembler::apply_where_nonzero(Opcode opcode, int to, int a, int b) {
  if (has_mask_registers()) {
    compare_with_zero(nonzero_mask, a, not_equal);
    compare_with_zero(nonzero_mask, b, not_equal, nonzero_mask);
    return on_registers(opcode, to, a, b, nonzero_mask);
  }
  compare_with_zero(nonzero_vector, a, not_equal);
  compare_with_zero(spare_vector, b, not_equal);
  apply(bitwise_and, nonzero_vector, nonzero_vector, spare_vector);
  move(spare_vector, to);
  apply(opcode, spare_vector, a, b);
  blend(to, to, spare_vector, nonzero_vector);
}

void Assembler::note_remaining(int remaining) {
  compare_with_zero(has_mask_registers() ? remaining_mask : remaining_vector, remaining, greater);
}

void Assembler::keep_outside(int to, int old) {
  blend(to, old, to, has_mask_registers() ? remaining_mask : remaining_vector);
}

}  // namespace tmbpy::machine
