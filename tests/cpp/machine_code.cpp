// Kernels in machine code, held to the tile loops bit for bit.
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <numeric>
#include <random>

#include "core/run/executable.hpp"
#include "harness.hpp"

namespace {

using namespace tmbpy;

constexpr int input_count = 6, gap = 3;

struct RandomKernel {
  explicit RandomKernel(unsigned seed) : rng(seed) {
    batch.lanes = 400 + below(400);
    for (int k = 0; k < input_count; k++) batch.in.push_back({batch.kernel.input(), column(below(3))});
    // Long kernels keep more values alive than there are registers.
    constexpr Op ops[] = {Op::add,  Op::sub, Op::mul, Op::mulz, Op::div,    Op::add,  Op::sub,
                          Op::mulz, Op::neg, Op::abs, Op::sqrt, Op::freeze, Op::tanh, Op::less};
    const int kinds = below(2) ? 8 : std::ssize(ops);
    for (int steps = 10 + below(below(2) ? 20 : 400); steps-- > 0;) {
      const Op op = ops[below(kinds)];
      const NodeId a = below(batch.kernel.size()),
                   b = below(8) ? below(batch.kernel.size()) : batch.kernel.constant(-1.5);
      batch.kernel.apply(op, a, is_binary(op) ? b : a);
    }
    const bool contiguous = below(2);
    for (int outputs = 1 + below(40); outputs-- > 0;) {
      const int pattern = contiguous ? 0 : below(3);
      batch.out.push_back({below(batch.kernel.size()), column(pattern), 0, pattern == 0 && below(2)});
    }
    constexpr double awkward[] = {0, INFINITY, NAN, 1e-310};
    for (Slot slot = 0; slot < slot_count; slot++)
      values.push_back(below(30) ? std::normal_distribution()(rng) : awkward[below(4)]);
  }

  int below(int limit) { return static_cast<int>(rng() % limit); }

  // Contiguous, uniform or scattered. The gaps between columns must keep their values.
  std::shared_ptr<const Index> column(int pattern) {
    std::vector<Slot> slots(batch.lanes, slot_count);
    if (pattern != 1) std::iota(slots.begin(), slots.end(), slot_count);
    if (pattern == 2) std::shuffle(slots.begin(), slots.end(), rng);
    slot_count += batch.lanes + gap;
    return std::make_shared<Index>(std::move(slots));
  }

  Memory run(const InstructionSet& set) const {
    Slot all_slots = slot_count;
    const Executable executable({{batch}, {{0, 0, batch.lanes}}}, all_slots, set);
    Memory memory;
    executable.install(memory);
    std::ranges::copy(values, &memory[0]);
    executable.run(memory);
    return memory;
  }

  std::mt19937 rng;
  Batch batch;
  Slot slot_count = 0;
  std::vector<double> values;
};

const Test kernels("machine code equals the tile loops", [] {
  for (unsigned seed = 0; seed < 300; seed++) {
    const RandomKernel kernel(seed);
    for (const InstructionSet& set : instruction_sets()) {
      if (set.machine_width == 0) continue;
      const Memory fused = kernel.run(set), plain = kernel.run({set.name, set.run_tiles});
      for (Slot slot = 0; slot < kernel.slot_count; slot++)
        if (fused[slot] != plain[slot])
          expect_near(fused[slot], plain[slot], 0,
                      set.name + ", seed " + std::to_string(seed) + ", slot " + std::to_string(slot));
    }
  }
});

#ifdef __x86_64__
// False too if the processor does not tell.
bool upper_halves_are_clear() {
  unsigned a, b, c, d;
  if (!__get_cpuid_count(0xD, 1, &a, &b, &c, &d) || !(a & 4)) return false;
  asm volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(1));
  return !(a & 4);
}

const Test clears("machine code leaves the registers' upper halves clear, as its callers assume", [] {
  for (const InstructionSet& set : instruction_sets()) {
    if (set.machine_width == 0) continue;
    const TileInstruction twice[] = {{TileInstruction::Form::plain, Op::add, 0, 1, 0, 0, 0, 0}};
    const auto fused = machine::fuse({twice, {}, 0, 2}, set.machine_width);
    double input[8] = {1, 2, 3, 4, 5, 6, 7, 8}, scratch[8];
    const double* operands[2] = {input};
    asm volatile("vzeroupper");
    if (!upper_halves_are_clear()) return;
    fused->computing[0].loop(operands, scratch, sizeof input, 8);
    const bool clear = upper_halves_are_clear();
    expect(clear, set.name + " leaves them in use");
  }
});
#endif

}  // namespace
