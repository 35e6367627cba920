// Each operator in the tile loops, held to its scalar definition over the whole range of doubles.
#include <cfloat>
#include <numeric>
#include <optional>
#include <random>

#include "core/run/executable.hpp"
#include "harness.hpp"
#include "math/scalar.hpp"

namespace {

using namespace tmbpy;

std::vector<double> awkward_numbers() {
  std::vector<double> numbers{0,     1,     2,   10,  0.5, 1e-310,  DBL_MIN,  1e-17,
                              708.2, 709.7, 710, 744, 746, DBL_MAX, INFINITY, NAN};
  std::mt19937 rng(1);
  for (const double reach : {3.0, 30.0, 700.0})
    for (int i = 0; i < 300; i++) numbers.push_back(std::exp(std::uniform_real_distribution(-reach, reach)(rng)));
  for (std::size_t i = 0, count = numbers.size(); i < count; i++) numbers.push_back(-numbers[i]);
  return numbers;
}

bool takes_order(Op op) { return op == Op::normal_ratio || op == Op::polygamma || op == Op::stirling_error; }

// The second operand is one input for all lanes, or else the first in reverse.
void check(Op op, const InstructionSet& set, std::optional<double> uniform) {
  const std::vector<double> numbers = awkward_numbers();
  const int size = static_cast<int>(numbers.size());
  std::vector<Slot> ascending(size);
  std::iota(ascending.begin(), ascending.end(), 0);
  const auto lanes = std::make_shared<Index>(ascending);
  const auto second = std::make_shared<Index>(uniform ? std::vector<Slot>{size}
                                                      : std::vector<Slot>(ascending.rbegin(), ascending.rend()));

  Batch batch;
  batch.lanes = size;
  batch.in = {{batch.kernel.input(), lanes}, {batch.kernel.input(), second}};
  batch.out = {{batch.kernel.apply(op, 0, is_binary(op)), lanes, size + 1, true}};
  Slot slot_count = 2 * size + 1;
  const Executable executable({{batch}, {{0, 0, size}}}, slot_count, set);
  Memory memory;
  executable.install(memory);
  std::ranges::copy(numbers, &memory[0]);
  memory[size] = uniform.value_or(0);
  executable.run(memory);

  for (int i = 0; i < size; i++) {
    const double b = uniform.value_or(numbers[size - 1 - i]), expected = evaluate(op, numbers[i], b);
    const double near_zeros = op == Op::lgamma || takes_order(op) ? 1e-14 : 1e-322;
    // These two subtract, and so magnify the last bits of what they start from.
    const double magnified = op == Op::log_add_exp    ? std::min(std::abs(std::max(numbers[i], b)), 1.0)
                             : op == Op::normal_ratio ? std::pow(8, b) * std::abs(expected)
                                                      : 0;
    std::ostringstream what;
    what << set.name << ", operator " << static_cast<int>(op) << " at " << numbers[i] << ", " << b;
    expect_near(memory[size + 1 + i], expected, 2e-15 * (std::abs(expected) + magnified) + near_zeros, what.str());
  }
}

const Test operators("vector operators equal the scalar ones", [] {
  for (const InstructionSet& set : instruction_sets()) {
    for (auto op = Op::add; op <= Op::lgamma; op = static_cast<Op>(static_cast<int>(op) + 1)) {
      if (takes_order(op)) {
        for (const double order : {0, 1, 2, 3}) check(op, set, order);
        continue;
      }
      check(op, set, {});
      for (const double uniform : {0.0, -3.0, 1e-310, 1e308, double{INFINITY}, double{NAN}})
        if (is_binary(op)) check(op, set, uniform);
    }
  }
});

}  // namespace
