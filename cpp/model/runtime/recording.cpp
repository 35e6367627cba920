#include "runtime/recording.hpp"

#include "runtime/run.hpp"
#include "runtime/tape.hpp"
#include "tmbpy/objective.hpp"

namespace tmbpy::model {
namespace {

Taped log_prior;
std::int64_t guard_count;

bool guard(Op comparison, const Taped& left, const Taped& right, bool held, bool freezes_value = false) {
  if (!CppAD::Variable(left) && !CppAD::Variable(right)) return held;
  if (guard_count++ == current_run().stop_at_guard) fail("");
  const abi::Guard sent{comparison, node_of(left), node_of(right), held, freezes_value};
  require(current_host().guard(current_host().self, &sent));
  return held;
}

Taped record(Op op, const Taped& a, const Taped& b) {
  const std::int32_t first = node_of(a), second = is_binary(op) ? node_of(b) : first;
  return variable(made(current_host().operation(current_host().self, op, first, second)),
                  evaluate(op, peek(a), peek(b)));
}

}  // namespace

void start_recording() {
  log_prior = 0;
  guard_count = 0;
  start_tape();
}

void finish_recording(const Taped& objective) {
  const std::int32_t node = node_of(objective);
  require(current_host().objective(current_host().self, node, node_of(log_prior)));
}

void discard_recording() {
  stop_tape();
  forget_bundles();
}

void add_log_prior(const Taped& log_density) { log_prior += log_density; }

void derive(const char* name, const Shaped<Taped>& value) {
  std::vector<std::int32_t> nodes;
  for (const Taped& element : value.values) nodes.push_back(node_of(element));
  const abi::Host& host = current_host();
  require(host.derived(host.self, name, value.shape.data(), static_cast<int>(value.shape.size()), nodes.data()));
}

}  // namespace tmbpy::model

tmbpy::model::Taped tmbpy::apply(Op op, const model::Taped& a, const model::Taped& b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::div: return a / b;
    case Op::neg: return -a;
    default: break;
  }
  if (op == Op::mulz && (IdenticalZero(a) || IdenticalZero(b))) return 0;
  return Variable(a) || Variable(b) ? model::record(op, a, b) : evaluate(op, model::peek(a), model::peek(b));
}

namespace CppAD {

using tmbpy::Op;
using tmbpy::model::guard;
using tmbpy::model::peek;
using tmbpy::model::Taped;

bool operator<(const Taped& a, const Taped& b) { return guard(Op::less, a, b, peek(a) < peek(b)); }
bool operator<=(const Taped& a, const Taped& b) { return guard(Op::less_equal, a, b, peek(a) <= peek(b)); }
bool operator==(const Taped& a, const Taped& b) { return guard(Op::equal, a, b, peek(a) == peek(b)); }
bool operator>(const Taped& a, const Taped& b) { return b < a; }
bool operator>=(const Taped& a, const Taped& b) { return b <= a; }
bool operator!=(const Taped& a, const Taped& b) { return !(a == b); }

int Integer(const Taped& x) {
  const double whole = std::trunc(peek(x));
  if (!(std::abs(whole) <= std::numeric_limits<int>::max()))
    tmbpy::model::fail("CppAD::Integer cannot make an int of " + std::to_string(peek(x)));
  guard(whole > 0 ? Op::less_equal : Op::less, whole > 0 ? whole : whole - 1, x, true);
  guard(whole < 0 ? Op::less_equal : Op::less, x, whole < 0 ? whole : whole + 1, true);
  return static_cast<int>(whole);
}

Taped floor(const Taped& x) {
  const double whole = std::floor(peek(x));
  guard(Op::less, x, whole, false);
  guard(Op::less, x, whole + 1, peek(x) < whole + 1);
  return whole;
}

double Value(const Taped& x) {
  guard(Op::equal, x, peek(x), !std::isnan(peek(x)), /*freezes_value=*/true);
  return peek(x);
}

Taped Var2Par(const Taped& x) { return Value(x); }

// A sum of zero-absorbing products, so that the branch not taken cannot reach a derivative.
Taped CondExpOp(CompareOp comparison, const Taped& a, const Taped& b, const Taped& yes, const Taped& no) {
  const Taped& chosen = CondExpOp(comparison, peek(a), peek(b), 1.0, 0.0) != 0 ? yes : no;
  if (!Variable(a) && !Variable(b)) return chosen;
  if (comparison == CompareGt) return CondExpOp(CompareLt, b, a, yes, no);
  if (comparison == CompareGe) return CondExpOp(CompareLe, b, a, yes, no);
  if (comparison == CompareNe) return CondExpOp(CompareEq, a, b, no, yes);
  using tmbpy::model::record;
  const Taped holds = record(comparison == CompareLt   ? Op::less
                             : comparison == CompareLe ? Op::less_equal
                                                       : Op::equal,
                             a, b);
  const Taped taken = record(Op::mulz, holds, yes), other = record(Op::mulz, 1 - holds, no);
  return tmbpy::model::variable(tmbpy::model::node_of(taken + other), peek(chosen));
}

Taped lgamma(const Taped& x) { return apply(Op::lgamma, x, x); }

}  // namespace CppAD
