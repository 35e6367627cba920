#include "runtime/tape_reader.hpp"

#include "runtime/run.hpp"

// cpp_graph calls this, the one function that we would need CppAD's library for. It fills tables that only
// CppAD's own iterator reads.
void CppAD::local::graph::set_operator_info() {}

namespace tmbpy::model {
namespace {

using namespace CppAD::graph;

Op translate(graph_op_enum op) {
  switch (op) {
    case add_graph_op: return Op::add;
    case sub_graph_op: return Op::sub;
    case mul_graph_op: return Op::mul;
    case azmul_graph_op: return Op::mulz;
    case div_graph_op: return Op::div;
    case pow_graph_op: return Op::pow;
    case cexp_lt_graph_op: return Op::less;
    case cexp_le_graph_op: return Op::less_equal;
    case cexp_eq_graph_op: return Op::equal;
    case neg_graph_op: return Op::neg;
    case abs_graph_op: return Op::abs;
    case sign_graph_op: return Op::sign;
    case sqrt_graph_op: return Op::sqrt;
    case exp_graph_op: return Op::exp;
    case expm1_graph_op: return Op::expm1;
    case log_graph_op: return Op::log;
    case log1p_graph_op: return Op::log1p;
    case sin_graph_op: return Op::sin;
    case cos_graph_op: return Op::cos;
    case tan_graph_op: return Op::tan;
    case asin_graph_op: return Op::asin;
    case acos_graph_op: return Op::acos;
    case atan_graph_op: return Op::atan;
    case sinh_graph_op: return Op::sinh;
    case cosh_graph_op: return Op::cosh;
    case tanh_graph_op: return Op::tanh;
    case asinh_graph_op: return Op::asinh;
    case acosh_graph_op: return Op::acosh;
    case atanh_graph_op: return Op::atanh;
    case erf_graph_op: return Op::erf;
    case erfc_graph_op: return Op::erfc;
    default:
      fail("tmbpy does not support CppAD's discrete functions, PrintFor, or classes derived from its atomic functions");
  }
}

class Reader {
 public:
  explicit Reader(const CppAD::cpp_graph& tape) : tape_(tape), host_(current_host()) {}

  SentTape read() {
    if (tape_.atomic_name_vec_size() > 1) translate(atom_graph_op);
    make_room(tape_.constant_vec_size() + tape_.operator_vec_size());
    // CppAD numbers its nodes from 1: independent variables, constants, then the results of operations.
    nodes_.reserve(1 + tape_.n_variable_ind_get() + tape_.constant_vec_size() + tape_.operator_vec_size());
    nodes_.assign(1 + tape_.n_variable_ind_get(), -1);
    for (std::size_t i = 0; i < tape_.constant_vec_size(); i++) nodes_.push_back(constant(tape_.constant_vec_get(i)));
    // CppAD's own tape has a start and the independent variables first, and wraps each atomic call's values in two
    // marks.
    std::size_t position = 1 + tape_.n_variable_ind_get(), stop = 0;
    const std::int32_t wanted = current_run().stop_at_node;
    for (std::size_t i = 0; i < tape_.operator_vec_size(); i++) {
      const std::size_t known = nodes_.size();
      const graph_op_enum op = tape_.operator_vec_get(i);
      op == atom4_graph_op ? read_extension() : nodes_.push_back(next(op));
      if (wanted >= 0 && stop == 0 && nodes_.back() >= wanted) stop = position;
      position += op == atom4_graph_op ? 2 + operands_.size() + nodes_.size() - known : 1;
    }

    std::vector<std::int32_t> results(tape_.dependent_vec_size());
    for (std::size_t i = 0; i < results.size(); i++) results[i] = nodes_[tape_.dependent_vec_get(i)];
    return {std::move(results), stop};
  }

 private:
  std::int32_t next(graph_op_enum cppad_op) {
    const Op op = translate(cppad_op);
    const std::int32_t a = operand(), b = is_binary(op) ? operand() : a;
    const std::int32_t result = operation(op, a, b);
    if (op != Op::less && op != Op::less_equal && op != Op::equal) return result;

    // A conditional is a sum of zero-absorbing products, so the branch not taken cannot reach a derivative.
    const std::int32_t taken = operation(Op::mulz, result, operand());
    return operation(Op::add, taken, operation(Op::mulz, operation(Op::sub, constant(1), result), operand()));
  }

  // The arguments are the atomic function's name, the call's id, the counts of results and operands, the operands.
  void read_extension() {
    const std::size_t id = tape_.operator_arg_get(argument_ + 1), result_count = tape_.operator_arg_get(argument_ + 2);
    operands_.resize(tape_.operator_arg_get(argument_ + 3));
    argument_ += 4;
    for (std::int32_t& node : operands_) node = operand();
    const std::int32_t first =
        extension(static_cast<Extension>(id % extension_kinds), static_cast<std::int32_t>(id / extension_kinds));
    for (std::size_t k = 0; k < result_count; k++) nodes_.push_back(first + static_cast<std::int32_t>(k));
  }

  std::int32_t extension(Extension kind, std::int32_t number) const {
    const auto op = static_cast<Op>(number);
    const auto count = static_cast<int>(operands_.size());
    switch (kind) {
      case Extension::operation: return operation(op, operands_[0], operands_[is_binary(op)]);
      case Extension::bundle: return checked(host_.bundle(host_.self, operands_.data() + 1, count - 1));
      case Extension::block:
        return checked(host_.call(host_.self, number, operands_[0], count > 1 ? operands_[1] : -1));
      case Extension::host_node: break;
    }
    return number;
  }

  std::int32_t operand() { return nodes_[tape_.operator_arg_get(argument_++)]; }
  std::int32_t constant(double value) const { return checked(host_.constant(host_.self, value)); }
  std::int32_t operation(Op op, std::int32_t a, std::int32_t b) const {
    return checked(host_.operation(host_.self, op, a, b));
  }
  static std::int32_t checked(std::int32_t node) {
    if (node < 0) require(false);
    return node;
  }

  const CppAD::cpp_graph& tape_;
  const abi::Host& host_;
  std::vector<std::int32_t> nodes_, operands_;
  std::size_t argument_ = 0;
};

}  // namespace

SentTape send_tape(const CppAD::cpp_graph& tape) { return Reader(tape).read(); }

}  // namespace tmbpy::model
