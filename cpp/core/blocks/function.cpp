// Calls of special functions, and of a template's own atomic functions.
#include <bit>

#include "core/blocks/blocks.hpp"
#include "core/blocks/with_gradient.hpp"
#include "core/error.hpp"
#include "core/special/special.hpp"
#include "math/jet.hpp"

namespace tmbpy {
namespace {

constexpr double call_cost = 500;

void check(const char* failure) {
  if (failure) throw Error(Error::Kind::template_run, failure);
}

// The coefficients of a function's Taylor polynomial, as constants.
class Coefficients : public BlockOperator {
 public:
  explicit Coefficients(const abi::Function& function)
      : BlockOperator({function.arity, 0}, monomial_count(std::popcount(function.active), abi::highest_order),
                      4 * call_cost),
        function_(function) {}

  std::string name() const override { return "special function, to third order"; }
  bool runs_alone() const override { return !is_special(function_); }

  void value(Operands x, double* y) const override { check(function_.taylor(x[0], abi::highest_order, y)); }

 private:
  abi::Function function_;
};

class Function : public WithGradient {
 public:
  explicit Function(const abi::Function& function)
      : WithGradient(function.arity, call_cost),
        function_(function),
        coefficients_(std::make_shared<Coefficients>(function)) {}

  std::string name() const override { return "special function"; }
  bool runs_alone() const override { return !is_special(function_); }

  void value(Operands x, double* y) const override {
    check(function_.taylor(x[0], 1, y));
    for (int i = function_.arity, from = std::popcount(function_.active); i-- > 0;)
      y[1 + i] = is_active(i) ? y[from--] : 0;
  }

  // The Taylor polynomial around the arguments' current values has the function's own derivatives there.
  Symbols expand(Graph& graph, std::array<Symbols, 2> x) const override {
    std::vector<NodeId> arguments;
    Symbols offsets;
    for (int i = 0; i < function_.arity; i++) {
      arguments.push_back(x[0][i].node(graph));
      if (is_active(i)) offsets.push_back(apply(Op::offset, x[0][i], x[0][i]));
    }
    const NodeId first = graph.call(coefficients_, {graph.bundle(arguments), no_bundle});
    const auto coefficient = [&](int k) { return Recorded(graph, graph.apply(Op::freeze, first + k)); };
    return {polynomial<Recorded>(std::popcount(function_.active), abi::highest_order, coefficient,
                                 [&](int i) { return offsets[i]; })};
  }

 private:
  bool is_active(int argument) const { return function_.active >> argument & 1; }

  abi::Function function_;
  BlockPointer coefficients_;
};

class Values : public BlockOperator {
 public:
  explicit Values(const abi::Block& block) : BlockOperator({block.inner, 0}, block.rows, call_cost), block_(block) {}

  std::string name() const override { return "atomic function"; }
  bool runs_alone() const override { return true; }

  void value(Operands x, double* y) const override { check(block_.values(x[0], block_.inner, y, block_.rows)); }

 private:
  abi::Block block_;
};

}  // namespace

BlockPointer make_function(const abi::Block& block) { return std::make_shared<Function>(*block.function); }
BlockPointer make_values(const abi::Block& block) { return std::make_shared<Values>(block); }

}  // namespace tmbpy
