// What the core computes whole, and the tape holds as one call: block operators and functions.
#pragma once

#include <initializer_list>
#include <vector>

#include "abi/block.hpp"
#include "tmbpy/cppad_names.hpp"

namespace tmbpy::model {

template <class T>
struct Span {
  T* first = nullptr;
  std::ptrdiff_t size = 0;

  T* begin() const { return first; }
  T* end() const { return first + size; }
};

// `results` may be fewer than the block has. False if the scalar type cannot call blocks with these operands.
bool call_block(const abi::Block& block, Span<const double> first, Span<const double> second, Span<double> results);
bool call_block(const abi::Block& block, Span<const Taped> first, Span<const Taped> second, Span<Taped> results);

template <class T>
bool call_block(const abi::Block& block, Span<const T> first, Span<const T> second, Span<T> results) {
  using Base = std::decay_t<decltype(T().value())>;
  std::vector<Base> values;
  for (const Span<const T>& operand : {first, second})
    for (const T& x : operand) {
      if (!x.is_constant()) return false;
      values.push_back(x.value());
    }
  std::vector<Base> found(results.size);
  if (!call_block(block, Span<const Base>{values.data(), first.size}, {values.data() + first.size, second.size},
                  {found.data(), results.size}))
    return false;
  std::copy(found.begin(), found.end(), results.first);
  return true;
}

const abi::Function& special(abi::Special which);
void expand(const abi::Function& function, const double* arguments, int order, double* coefficients);

template <class T>
T call_function(const abi::Function& function, const T* arguments) {
  T result;
  if constexpr (std::is_same_v<T, double>) {
    expand(function, arguments, 0, &result);
  } else if constexpr (is_jet<T>) {
    std::vector<double> at;
    std::vector<T> offsets;
    for (int i = 0; i < function.arity; i++) {
      at.push_back(arguments[i].value());
      if (function.active >> i & 1) offsets.push_back(arguments[i].offset());
    }
    const auto variables = static_cast<int>(offsets.size());
    std::vector<double> coefficients(monomial_count(variables, T::order));
    expand(function, at.data(), T::order, coefficients.data());
    result = polynomial<T>(
        variables, T::order, [&](int k) { return T(coefficients[k]); }, [&](int i) { return offsets[i]; });
  } else {
    if (std::none_of(arguments, arguments + function.arity, [](const T& x) { return is_variable(x); })) {
      std::vector<double> at(function.arity);
      std::transform(arguments, arguments + function.arity, at.begin(), [](const T& x) { return peek(x); });
      return call_function(function, at.data());
    }
    abi::Block block{abi::Block::Kind::function};
    block.function = &function;
    if (!call_block(block, Span<const T>{arguments, function.arity}, {}, {&result, 1}))
      fail("tmbpy does not support autodiff:: of this special function, nor of a TMB_BIND_ATOMIC");
  }
  return result;
}

template <class T>
T call_special(abi::Special which, std::initializer_list<T> arguments) {
  return call_function(special(which), arguments.begin());
}

// Runs a part of the template that the core calls, on any thread. Returns null, or the message of its failure.
const char* run_callback(void (*body)(void*), void* state);

template <class Body>
const char* run_callback(Body body) {
  return run_callback([](void* state) { (*static_cast<Body*>(state))(); }, &body);
}

}  // namespace tmbpy::model
