// What the macros for a template's own atomic functions expand to.
#pragma once

#include "tmbpy/autodiff.hpp"
#include "tmbpy/calls.hpp"

namespace tmbpy::model {

// A function given by its value in doubles and its reverse sweep. `Rules` has size(x), value(x, y) and reverse(...).
template <class Rules>
class VectorFunction {
  template <class T>
  using Values = CppAD::vector<T>;

 public:
  template <class T>
  static Values<T> call(const Values<T>& x) {
    Values<T> start(x.size()), offset(x.size());
    if constexpr (std::is_same_v<T, double>) {
      Values<double> y = zeros<double>(Rules::size(x));
      Rules::value(x, y);
      return y;
    } else if constexpr (is_nested<T>) {
      Values<std::decay_t<decltype(x[0].value())>> at(x.size());
      for (std::size_t i = 0; i < x.size(); i++) offset[i] = x[i] - T(at[i] = x[i].value());
      const auto y = call(at);
      return stepped(y, 1, along(at, y, offset));
    } else {
      for (std::size_t i = 0; i < x.size(); i++) {
        start[i] = apply(Op::freeze, x[i], x[i]);
        offset[i] = apply(Op::offset, x[i], x[i]);
      }
      Values<T> y(Rules::size(x));
      abi::Block block{abi::Block::Kind::values, static_cast<int>(y.size()), static_cast<int>(x.size())};
      block.values = values;
      call_block(block, Span<const T>{start.data(), block.inner}, {}, {y.data(), block.rows});
      for (std::size_t j = 0; j < y.size(); j++) y[j] = apply(Op::freeze, y[j], y[j]);
      const bool varies = std::any_of(x.data(), x.data() + x.size(), [](const T& value) { return is_variable(value); });
      return varies ? integrate(start, y, offset) : y;
    }
  }

 private:
  template <class T>
  static Values<T> zeros(std::size_t size) {
    Values<T> values(size);
    std::fill_n(values.data(), size, T(0));
    return values;
  }

  static const char* values(const double* arguments, int argument_count, double* results, int result_count) {
    return run_callback([&] {
      Values<double> x(argument_count), y = zeros<double>(result_count);
      std::copy_n(arguments, argument_count, x.data());
      Rules::value(x, y);
      std::copy_n(y.data(), result_count, results);
    });
  }

  // The derivative in the direction of `offset`.
  template <class At, class T>
  static Values<T> along(const Values<At>& x, const Values<At>& y, const Values<T>& offset) {
    Values<T> change = zeros<T>(y.size());
    for (std::size_t j = 0; j < y.size(); j++) {
      Values<At> slopes = zeros<At>(x.size()), seed = zeros<At>(y.size());
      seed[j] = At(1);
      Rules::reverse(x, y, slopes, seed);
      for (std::size_t i = 0; i < x.size(); i++) change[j] += apply(Op::mulz, T(slopes[i]), offset[i]);
    }
    return change;
  }

  template <class Start, class T>
  static Values<T> stepped(const Values<Start>& start, double length, Values<T> step) {
    for (std::size_t i = 0; i < step.size(); i++) step[i] = T(start[i]) + length * step[i];
    return step;
  }

  // The reverse sweep is a differential equation for the function. One step of Heun's third-order method, over an
  // offset whose value is zero, therefore has the function's first three derivatives. Each stage needs one order
  // less of the atomic functions that the sweep calls, which ends the recursion where that is this one.
  template <class T>
  static Values<T> integrate(const Values<T>& x, const Values<T>& y, const Values<T>& offset) {
    static_assert(abi::highest_order == 3);
    static thread_local int order = 3;
    const struct Restore {
      int before = order;
      ~Restore() { order = before; }
    } restore;
    const auto stage = [&](int accuracy, double length, const Values<T>& slope) {
      order = accuracy;
      return along(stepped(x, length, offset), stepped(y, length, slope), offset);
    };
    if (restore.before == 0) return y;
    const Values<T> first = stage(0, 0, y);
    if (restore.before == 1) return stepped(y, 1, first);
    if (restore.before == 2) return stepped(y, 1, stage(1, 0.5, first));
    return stepped(stepped(y, 0.25, first), 0.75, stage(2, 2.0 / 3, stage(1, 1.0 / 3, first)));
  }
};

constexpr unsigned mask_of(const char* digits) { return *digits ? (*digits == '1') | mask_of(digits + 1) << 1 : 0; }

// A function given by code that jets can run. `Body` has `at(x)`, and `mask`, with a digit for each argument.
template <class Body>
class BoundFunction {
 public:
  // The last element is the order of the derivative.
  template <class T>
  static CppAD::vector<T> call(const CppAD::vector<T>& x) {
    if (x.size() != arity + 1)
      fail_sizes("a TMB_BIND_ATOMIC", {arity + 1, 1}, {static_cast<std::ptrdiff_t>(x.size()), 1});
    if (peek(x[arity]) != 0)
      fail("tmbpy does not support asking a TMB_BIND_ATOMIC for derivatives; its last argument must be 0");
    return {call_function(function, x.data())};
  }

 private:
  static constexpr int arity = static_cast<int>(std::char_traits<char>::length(Body::mask));

  static const char* taylor(const double* x, int order, double* coefficients) {
    const auto body = [](const auto* at) { return Body::at(const_cast<std::decay_t<decltype(*at)>*>(at)); };
    double copy[arity];
    std::copy_n(x, arity, copy);
    return run_callback([&] { expand_in_jets<arity, mask_of(Body::mask)>(body, copy, order, coefficients); });
  }

  static constexpr abi::Function function{arity, mask_of(Body::mask), taylor};
};

}  // namespace tmbpy::model

namespace atomic::tiny_ad {

template <int Order, int Variables, class = double>
using variable = tmbpy::Jet<Variables, Order>;

using ::asDouble, CppAD::isfinite, tmbpy::isfinite;

}  // namespace atomic::tiny_ad

#define TMBPY_VECTOR_FUNCTION(name, result_size, value_body, ...)                                              \
  template <class Type>                                                                                        \
  CppAD::vector<Type> name(const CppAD::vector<Type>& tx);                                                     \
  template <class Type>                                                                                        \
  void name(const CppAD::vector<Type>& tx, CppAD::vector<Type>& ty) {                                          \
    ty = name(tx);                                                                                             \
  }                                                                                                            \
  struct tmbpy_rules_of_##name {                                                                               \
    template <class Type>                                                                                      \
    static std::size_t size([[maybe_unused]] const CppAD::vector<Type>& tx) {                                  \
      return result_size;                                                                                      \
    }                                                                                                          \
    template <class Type>                                                                                      \
    static void value(const CppAD::vector<Type>& tx, CppAD::vector<Type>& ty) {                                \
      value_body;                                                                                              \
    }                                                                                                          \
    template <class Type>                                                                                      \
    static void reverse(const CppAD::vector<Type>& tx, const CppAD::vector<Type>& ty, CppAD::vector<Type>& px, \
                        const CppAD::vector<Type>& py) {                                                       \
      __VA_ARGS__;                                                                                             \
    }                                                                                                          \
  };                                                                                                           \
  template <class Type>                                                                                        \
  CppAD::vector<Type> name(const CppAD::vector<Type>& tx) {                                                    \
    return ::tmbpy::model::VectorFunction<tmbpy_rules_of_##name>::call(tx);                                    \
  }

#define TMB_ATOMIC_VECTOR_FUNCTION TMBPY_VECTOR_FUNCTION

#define TMB_ATOMIC_STATIC_FUNCTION(name, argument_count, value_body, ...) \
  template <class Type>                                                   \
  Type name(const Type* x);                                               \
  TMBPY_VECTOR_FUNCTION(name, 1, value_body, __VA_ARGS__)                 \
  template <class Type>                                                   \
  Type name(const Type* x) {                                              \
    CppAD::vector<Type> tx(argument_count);                               \
    std::copy_n(x, argument_count, tx.data());                            \
    return name(tx)[0];                                                   \
  }

#define TMB_BIND_ATOMIC(name, digits, ...)                                \
  struct tmbpy_body_of_##name {                                           \
    static constexpr const char* mask = #digits;                          \
    template <class Float>                                                \
    static Float at(Float* x) {                                           \
      return __VA_ARGS__;                                                 \
    }                                                                     \
  };                                                                      \
  template <class Type>                                                   \
  CppAD::vector<Type> name(const CppAD::vector<Type>& tx) {               \
    return ::tmbpy::model::BoundFunction<tmbpy_body_of_##name>::call(tx); \
  }

// Repeated formulas share a kernel in any case.
#define REGISTER_ATOMIC(function)
