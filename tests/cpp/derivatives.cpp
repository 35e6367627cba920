// The engine's derivatives of random models, held to CppAD's own sweeps on every instruction set.
#include <cppad/cppad.hpp>
#include <numeric>

#include "core/graph/interpreter.hpp"
#include "core/program/colouring.hpp"
#include "core/program/derive.hpp"
#include "core/run/executable.hpp"
#include "harness.hpp"
#include "random_model.hpp"

namespace {

using namespace tmbpy;
using AD = CppAD::AD<double>;
using Values = std::vector<double>;

constexpr unsigned model_count = 300;

AD apply_in_cppad(Op op, const AD& a, const AD& b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::mulz: return azmul(a, b);
    case Op::div: return a / b;
    case Op::pow: return pow(a, b);
    case Op::neg: return -a;
    case Op::abs: return abs(a);
    case Op::sqrt: return sqrt(a);
    case Op::exp: return exp(a);
    case Op::expm1: return expm1(a);
    case Op::log: return log(a);
    case Op::log1p: return log1p(a);
    case Op::sin: return sin(a);
    case Op::cos: return cos(a);
    case Op::tan: return tan(a);
    case Op::asin: return asin(a);
    case Op::acos: return acos(a);
    case Op::atan: return atan(a);
    case Op::sinh: return sinh(a);
    case Op::cosh: return cosh(a);
    case Op::tanh: return tanh(a);
    case Op::asinh: return asinh(a);
    case Op::acosh: return acosh(a);
    case Op::atanh: return atanh(a);
    case Op::erf: return erf(a);
    case Op::erfc: return erfc(a);
    default: throw std::logic_error("CppAD has no such operator");
  }
}

// A model at a random point, with a random set of varying inputs and a direction within them.
struct Case {
  explicit Case(unsigned seed) : model(seed), size(model.input_count) {
    for (int i = 0; i < size; i++) {
      point.push_back(model.uniform());
      varies.push_back(model.below(4) > 0);
      direction.push_back(varies[i] * model.uniform());
    }
    replay_in_engine();
    replay_in_cppad();
  }

  void replay_in_engine() {
    std::vector<NodeId> at;
    for (const auto& [op, a, b, c, d, number] : model.steps) {
      NodeId node = op == Op::input      ? graph.input()
                    : op == Op::constant ? graph.constant(number)
                                         : graph.apply(op, at[a], at[is_binary(op) ? b : a]);
      if (op == Op::less)
        node = graph.apply(Op::add, graph.apply(Op::mulz, node, at[c]),
                           graph.apply(Op::mulz, graph.apply(Op::sub, graph.constant(1), node), at[d]));
      at.push_back(node);
    }
    result = at[model.result];
  }

  void replay_in_cppad() {
    std::vector<AD> x(point.begin(), point.end()), at;
    CppAD::Independent(x);
    for (const auto& [op, a, b, c, d, number] : model.steps)
      at.push_back(op == Op::input      ? x[a]
                   : op == Op::constant ? AD(number)
                   : op == Op::less     ? CondExpLt(at[a], at[b], at[c], at[d])
                                        : apply_in_cppad(op, at[a], at[b]));
    CppAD::ADFun<double> function(x, std::vector<AD>{at[model.result]});
    hessian = function.Hessian(point, 0);
    value = function.Forward(0, point)[0];
    function.Forward(1, direction);
    function.Forward(2, Values(size));
    const Values orders = function.Reverse(3, Values{1});
    for (int i = 0; i < size; i++) {
      gradient.push_back(orders[3 * i]);
      hessian_product.push_back(orders[3 * i + 1]);
      third.push_back(orders[3 * i + 2]);
    }
  }

  RandomModel model;
  int size;
  Values point, direction;
  std::vector<char> varies;
  Graph graph;
  NodeId result;
  // CppAD's. With v the direction, `third` is the gradient of v'Hv / 2.
  double value;
  Values gradient, hessian, hessian_product, third;
};

// Rounding errors scale with the largest terms, which can cancel.
void expect_all_near(const double* actual, const Values& expected, const std::string& what) {
  double scale = 1;
  for (const double x : expected) scale = std::max(scale, std::abs(x));
  for (std::size_t i = 0; i < expected.size(); i++) {
    expect(std::isfinite(expected[i]), what + " is not finite in CppAD");
    expect_near(actual[i], expected[i], 1e-10 * scale, what + "[" + std::to_string(i) + "]");
  }
}

// Twice, since a run must not depend on what the last one left behind.
void run(const Program& program, Slot& slot_count, const InstructionSet& set, Memory& memory,
         const std::function<void()>& prepare) {
  const Executable executable(program, slot_count, set);
  executable.install(memory);
  prepare();
  executable.run(memory);
  executable.run(memory);
}

void check_gradient(const Case& c, const InstructionSet& set, const std::string& where) {
  const Cut parts = cut(c.graph, {c.result}, std::vector<char>(c.size, 1));
  const Derivatives derivatives = differentiate(parts, Order::gradient);
  Slot slot_count = derivatives.slot_count;
  Memory memory;
  run(derivatives.program, slot_count, set, memory, [&] { std::ranges::copy(c.point, &memory[0]); });
  expect_all_near(&memory[parts.output(0)], {c.value}, where + "value");
  expect_all_near(&memory[derivatives.gradient], c.gradient, where + "gradient");
}

void check_higher_orders(const Case& c, const Cut& parts, const Derivatives& derivatives, const InstructionSet& set,
                         const std::string& where) {
  Program whole = parts.setup;
  whole.append(derivatives.program);
  const Slot shift = derivatives.slot_count;
  Slot slot_count = 4 * shift;
  Memory memory;
  run(whole, slot_count, set, memory, [&] { std::ranges::copy(c.point, &memory[0]); });

  Values hessian(c.size * c.size), expected = c.hessian;
  std::vector<Slot> entries, inputs(c.size), gradient(c.size);
  for (const auto [row, column, slot] : derivatives.hessian) {
    hessian[row * c.size + column] = hessian[column * c.size + row] = memory[slot];
    entries.push_back(slot);
  }
  for (int k = 0; k < c.size * c.size; k++) expected[k] *= c.varies[k / c.size] && c.varies[k % c.size];
  expect_all_near(hessian.data(), expected, where + "Hessian");

  std::iota(inputs.begin(), inputs.end(), 0);
  std::iota(gradient.begin(), gradient.end(), derivatives.gradient);
  run(reverse(whole, shift, entries, inputs), slot_count, set, memory, [&] {
    for (const auto [row, column, slot] : derivatives.hessian)
      memory[shift + slot] = (row == column ? 0.5 : 1) * c.direction[row] * c.direction[column];
  });
  expect_all_near(&memory[shift], c.third, where + "third-order sweep");

  run(reverse(whole, 2 * shift, gradient, inputs), slot_count, set, memory,
      [&] { std::ranges::copy(c.direction, &memory[2 * shift + derivatives.gradient]); });
  expect_all_near(&memory[2 * shift], c.hessian_product, where + "Hessian times a vector");
}

void check_interpreter(const Case& c, const std::string& where) {
  Interpreter interpreter(c.graph, {c.result}, c.point);
  Values gradient(c.size);
  for (const auto [input, slope] : interpreter.gradient(c.result)) gradient[input] = slope;
  expect_all_near(gradient.data(), c.gradient, where + "interpreted gradient");
}

const Test sweeps("derivatives through third order equal CppAD's", [] {
  for (unsigned seed = 0; seed < model_count; seed++) {
    const Case c(seed);
    const std::string where = "seed " + std::to_string(seed) + ", ";
    const Cut parts = cut(c.graph, {c.result}, c.varies);
    check_interpreter(c, where);
    for (const InstructionSet& set : instruction_sets()) {
      check_gradient(c, set, where + set.name + ": ");
      check_higher_orders(c, parts, differentiate(parts, Order::hessian), set, where + set.name + ": ");
      check_higher_orders(c, parts, Colouring(parts).with_hessian(differentiate(parts, Order::gradient)), set,
                          where + set.name + ", by colouring: ");
    }
  }
});

}  // namespace
