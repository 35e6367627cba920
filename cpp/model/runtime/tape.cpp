#include "runtime/tape.hpp"

#include "runtime/run.hpp"

namespace tmbpy::model {
namespace {

// Null unless a template is being recorded. A template may still tape its own doubles in a report.
const abi::Host* host;
std::int32_t stop_at_node;
// CppAD wants its independent variables before the template declares any. This is the only one, and the others
// are copies of it.
std::vector<Taped> anchor(1);

// CppAD has no public way to read or set these. An explicit instantiation may name a private member.
CppAD::addr_t& address_of(Taped& x);
double& value_of(Taped& x);
template <CppAD::addr_t Taped::* address, double Taped::* value>
struct Members {
  friend CppAD::addr_t& address_of(Taped& x) { return x.*address; }
  friend double& value_of(Taped& x) { return x.*value; }
};
template struct Members<&Taped::taddr_, &Taped::value_>;

[[noreturn]] void refuse() {
  fail(
      "tmbpy does not support CppAD's Independent, VecAD, discrete functions, PrintFor, or classes derived from its "
      "atomic functions");
}

Op translate(CppAD::local::op_code_var op) {
  using namespace CppAD::local;
  switch (op) {
    case AddpvOp:
    case AddvvOp: return Op::add;
    case SubpvOp:
    case SubvpOp:
    case SubvvOp: return Op::sub;
    case MulpvOp:
    case MulvvOp: return Op::mul;
    case ZmulpvOp:
    case ZmulvpOp:
    case ZmulvvOp: return Op::mulz;
    case DivpvOp:
    case DivvpOp:
    case DivvvOp: return Op::div;
    case PowpvOp:
    case PowvpOp:
    case PowvvOp: return Op::pow;
    case NegOp: return Op::neg;
    case AbsOp: return Op::abs;
    case SignOp: return Op::sign;
    case SqrtOp: return Op::sqrt;
    case ExpOp: return Op::exp;
    case Expm1Op: return Op::expm1;
    case LogOp: return Op::log;
    case Log1pOp: return Op::log1p;
    case SinOp: return Op::sin;
    case CosOp: return Op::cos;
    case TanOp: return Op::tan;
    case AsinOp: return Op::asin;
    case AcosOp: return Op::acos;
    case AtanOp: return Op::atan;
    case SinhOp: return Op::sinh;
    case CoshOp: return Op::cosh;
    case TanhOp: return Op::tanh;
    case AsinhOp: return Op::asinh;
    case AcoshOp: return Op::acosh;
    case AtanhOp: return Op::atanh;
    case ErfOp: return Op::erf;
    case ErfcOp: return Op::erfc;
    default: refuse();
  }
}

}  // namespace

void start_tape() {
  CppAD::Independent(anchor, 0, /*record_compare=*/false);
  host = &current_host();
  stop_at_node = current_run().stop_at_node;
}

void stop_tape() {
  host = nullptr;
  Taped::abort_recording();
}

std::int32_t made(std::int32_t first, std::ptrdiff_t count) {
  if (first < 0 || (first <= stop_at_node && stop_at_node < first + count)) fail("");
  return first;
}

std::int32_t node_of(const Taped& x) {
  if (!host) refuse();
  Taped copy = x;
  return is_variable(x) ? static_cast<std::int32_t>(address_of(copy)) : made(host->constant(host->self, peek(x)));
}

Taped variable(std::int32_t node, double value) {
  Taped result = anchor[0];
  address_of(result) = static_cast<CppAD::addr_t>(node);
  value_of(result) = value;
  return result;
}

}  // namespace tmbpy::model

namespace CppAD::local {

using tmbpy::model::host;
using tmbpy::model::made;

// The operands' addresses have just been put.
template <>
addr_t recorder<double>::PutOp(op_code_var cppad_op) {
  if (!host) {
    op_vec_.push_back(static_cast<opcode_t>(cppad_op));
    return static_cast<addr_t>((num_var_rec_ += NumRes(cppad_op)) - 1);
  }
  const tmbpy::Op op = tmbpy::model::translate(cppad_op);
  const addr_t* operands = arg_vec_.data() + arg_vec_.size() - NumArg(cppad_op);
  const auto a = static_cast<std::int32_t>(operands[0]), b = static_cast<std::int32_t>(operands[is_binary(op)]);
  arg_vec_.resize(0);
  return static_cast<addr_t>(made(host->operation(host->self, op, a, b)));
}

template <>
addr_t recorder<double>::put_con_par(const double& value) {
  if (host) return static_cast<addr_t>(made(host->constant(host->self, value)));
  all_par_vec_.push_back(value);
  dyn_par_is_.push_back(false);
  return static_cast<addr_t>(all_par_vec_.size() - 1);
}

template <>
addr_t recorder<double>::PutLoadOp(op_code_var) {
  tmbpy::model::refuse();
}

}  // namespace CppAD::local
