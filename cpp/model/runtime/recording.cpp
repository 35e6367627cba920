#include "runtime/recording.hpp"

#include <optional>

#include "runtime/run.hpp"
#include "runtime/tape_reader.hpp"
#include "tmbpy/objective.hpp"

namespace tmbpy::model {
namespace {

// CppAD never differentiates the tape, so values are enough.
class Atomic : public CppAD::atomic_four<double> {
 public:
  Atomic() : atomic_four("tmbpy") {}

  void record(std::size_t call, Span<const Taped> arguments, const double* values, Span<Taped> results) {
    values_ = values;
    arguments_.assign(arguments.begin(), arguments.end());
    results_.resize(results.size);
    (*this)(call, arguments_, results_);
    std::copy(results_.begin(), results_.end(), results.first);
  }

 private:
  using Types = CppAD::vector<CppAD::ad_type_enum>;
  using Values = CppAD::vector<double>;

  bool for_type(std::size_t, const Types&, Types& results) override {
    std::fill_n(results.data(), results.size(), CppAD::variable_enum);
    return true;
  }

  bool forward(std::size_t, const CppAD::vector<bool>&, std::size_t, std::size_t, const Values&,
               Values& results) override {
    std::copy_n(values_, results.size(), results.data());
    return true;
  }

  const double* values_ = nullptr;
  std::vector<Taped> arguments_, results_;
};

Atomic& the_atomic() {
  static Atomic instance;
  return instance;
}

struct Recording {
  // Parameters are declared while the template runs, but CppAD wants its independent variables first.
  // So this is the only one, and each parameter is an extension call on it.
  std::vector<Taped> anchor{Taped(0)};
  Taped log_prior = 0;
  // Until the tape is read, the node fields below are positions in `results`.
  std::vector<Taped> results;
  std::vector<abi::Guard> guards;
  struct Derived {
    std::string name;
    Shape shape;
    std::int32_t first;
  };
  std::vector<Derived> derived;

  std::int32_t keep(const Taped& x) {
    results.push_back(x);
    return static_cast<std::int32_t>(results.size() - 1);
  }
};

std::optional<Recording> recording;

bool guard(Op comparison, const Taped& left, const Taped& right, bool held, bool freezes_value = false) {
  if (!CppAD::Variable(left) && !CppAD::Variable(right)) return held;
  if (static_cast<std::int64_t>(recording->guards.size()) == current_run().stop_at_guard) fail("");
  recording->guards.push_back({comparison, recording->keep(left), recording->keep(right), held, freezes_value});
  return held;
}

}  // namespace

void make_room(std::size_t operations) {
  require(current_host().make_room(current_host().self, static_cast<std::int64_t>(operations)));
}

void start_recording(std::size_t stop) {
  the_atomic();
  CppAD::Independent(recording.emplace().anchor, stop, /*record_compare=*/false);
}

std::size_t finish_recording(const Taped& objective) {
  const std::int32_t position = recording->keep(objective), prior_position = recording->keep(recording->log_prior);
  CppAD::cpp_graph tape;
  {
    CppAD::ADFun<double> function;
    function.Dependent(recording->anchor, recording->results);
    function.to_graph(tape);
  }
  const auto [nodes, stop] = send_tape(tape);

  const abi::Host& host = current_host();
  require(host.objective(host.self, nodes[position], nodes[prior_position]));
  for (const auto& derived : recording->derived)
    require(host.derived(host.self, derived.name.c_str(), derived.shape.data(), static_cast<int>(derived.shape.size()),
                         nodes.data() + derived.first));
  for (abi::Guard sent : recording->guards) {
    sent.left = nodes[sent.left];
    sent.right = nodes[sent.right];
    require(host.guard(host.self, &sent));
  }
  return stop;
}

void discard_recording() {
  Taped::abort_recording();
  recording.reset();
  forget_bundles();
}

void record_extension(Extension kind, std::size_t number, Span<const Taped> arguments, const double* values,
                      Span<Taped> results) {
  the_atomic().record(number * extension_kinds + static_cast<std::size_t>(kind), arguments, values, results);
}

const Taped& anchor() { return recording->anchor[0]; }

Taped host_variable(std::int32_t node, double value) {
  Taped variable;
  record_extension(Extension::host_node, node, {&anchor(), 1}, &value, {&variable, 1});
  return variable;
}

void add_log_prior(const Taped& log_density) { recording->log_prior += log_density; }

void derive(const char* name, const Shaped<Taped>& value) {
  const auto first = static_cast<std::int32_t>(recording->results.size());
  recording->derived.push_back({name, value.shape, first});
  for (const Taped& element : value.values) recording->keep(element);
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
  const double value = evaluate(op, model::peek(a), model::peek(b));
  if (!Variable(a) && !Variable(b)) return value;
  // CppAD's own operators are recorded faster. Its product absorbs only a zero on the left.
  if (op == Op::mulz && model::peek(b) != 0) return azmul(a, b);
  if (op == Op::mulz) return azmul(b, a);
  const model::Taped operands[] = {a, b};
  model::Taped result;
  model::record_extension(model::Extension::operation, static_cast<std::size_t>(op), {operands, 2}, &value,
                          {&result, 1});
  return result;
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

Taped CondExpGt(const Taped& a, const Taped& b, const Taped& yes, const Taped& no) { return CondExpLt(b, a, yes, no); }
Taped CondExpGe(const Taped& a, const Taped& b, const Taped& yes, const Taped& no) { return CondExpLe(b, a, yes, no); }

Taped lgamma(const Taped& x) { return apply(Op::lgamma, x, x); }

}  // namespace CppAD
