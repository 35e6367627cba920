// Encodes the few x86-64 instructions that a loop of arithmetic needs, for AVX2 or AVX-512.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace tmbpy::machine {

// The general registers in use, by their encodings. The last three hold a function's arguments.
enum General : int { rax = 0, rcx = 1, rdx = 2, rsi = 6, rdi = 7 };

struct Address {
  General base;
  int offset;
  bool plus_rcx = false;
};

// Of an instruction on packed doubles.
struct Opcode {
  std::uint8_t map, byte;
  bool wide_in_vex = false;
};

inline constexpr Opcode add{1, 0x58}, multiply{1, 0x59}, subtract{1, 0x5C}, divide{1, 0x5E}, square_root{1, 0x51},
    and_not{1, 0x55}, exclusive_or{1, 0x57}, add_product{2, 0xB8, true}, subtract_product{2, 0xBC, true},
    scale_and_add{2, 0xA8, true};

class Assembler {
 public:
  explicit Assembler(int vector_width) : width(vector_width) {}

  const int width;
  int position() const { return static_cast<int>(bytes_.size()); }
  const std::vector<std::uint8_t>& bytes() const { return bytes_; }

  // The vector registers below this number are the caller's. The others hold masks and zero.
  int register_count() const { return has_mask_registers() ? 31 : 12; }
  int zero() const { return register_count(); }

  // Places numbers among the code, outside any function, and returns their position.
  int constants(const std::vector<double>& values);

  // A function's body runs with rcx = 0, 8 * width, ... below rdx.
  void begin_function();
  void end_loop_and_return(int top);

  void load_pointer(Address from);                  // into rax
  void store_pointer(Address to, Address pointee);  // through rax
  void point_at(int position);                      // with rax

  void load(int to, Address from);
  void broadcast(int to, Address from);
  void broadcast_argument(int to);  // the function's double, before anything else uses register 0
  void store(Address to, int from);
  void move(int to, int from);
  // `to` = `a` op `b`, or `to` + `a` * `b`, or `to` * `a` + `b`. A square root takes 0 for `a`.
  void apply(Opcode opcode, int to, int a, int b);
  // Likewise, but only where neither operand is zero.
  void apply_where_nonzero(Opcode opcode, int to, int a, int b);

  // `keep_outside` restores the lanes of `to` in which the latest `remaining` was not positive.
  void note_remaining(int remaining);
  void keep_outside(int to, int old);

 private:
  bool has_mask_registers() const { return width == 8; }
  void emit(std::initializer_list<int> bytes);
  void emit_word(int word);
  void address(int reg, Address memory);
  void prefix(Opcode opcode, int reg, int source, int other, int mask);
  void on_registers(Opcode opcode, int reg, int source, int other, int mask = 0);
  void on_memory(Opcode opcode, int reg, Address memory);
  void compare_with_zero(int to, int value, int predicate, int mask = 0);
  void blend(int to, int no, int yes, int mask);

  std::vector<std::uint8_t> bytes_;
};

}  // namespace tmbpy::machine
