// Random objectives with the structure of likelihoods: small formulas mapped over vectors, summed in groups, and
// chained into recursions. A model is a plain list of steps, so that the engine and CppAD can each replay it.
#pragma once

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "abi/operators.hpp"

class RandomModel {
 public:
  using Op = tmbpy::Op;

  // Op::less stands for a whole conditional: a < b ? c : d.
  struct Step {
    Op op;
    int a, b, c, d;
    double value;
  };

  explicit RandomModel(unsigned seed) : rng_(seed), input_count(2 + below(40)) {
    vectors_.emplace_back();
    for (int i = 0; i < input_count; i++) vectors_[0].push_back(add({Op::input, i, 0, 0, 0, 0}));
    int total = constant(0);
    for (int layer = 1 + below(5); layer-- > 0;) {
      vectors_.push_back(below(4) ? mapped(below(3) ? 1 + below(40) : 1 + below(700), false)
                                  : mapped(1 + below(60), true));
      if (below(3) == 0) vectors_.push_back(group_sums(vectors_.back()));
      if (layer > 0 && below(2)) continue;
      for (const int term : vectors_.back()) total = apply(below(8) ? Op::add : Op::sub, total, term);
    }
    result = below(4) ? total : apply(Op::asinh, total);
  }

  double uniform() { return std::uniform_real_distribution(-1.0, 1.0)(rng_); }
  int below(int limit) { return static_cast<int>(rng_() % limit); }

 private:
  std::mt19937 rng_;

 public:
  std::vector<Step> steps;
  int input_count, result;

 private:
  int add(Step step) {
    steps.push_back(step);
    return static_cast<int>(steps.size()) - 1;
  }
  int constant(double value) { return add({Op::constant, 0, 0, 0, 0, value}); }
  int apply(Op op, int a, int b = 0) { return add({op, a, b, 0, 0, 0}); }
  int positive(int x) { return apply(Op::add, apply(Op::mul, x, x), constant(1.25)); }
  int within_one(int x) { return apply(Op::div, x, positive(x)); }

  // Each keeps to its operator's domain, and to moderate sizes.
  int combine(int kind, int x, int y) {
    constexpr Op anywhere[] = {Op::neg, Op::abs, Op::sin, Op::cos, Op::atan, Op::tanh, Op::asinh, Op::erf, Op::erfc};
    constexpr Op on_positives[] = {Op::sqrt, Op::log, Op::log1p, Op::acosh};
    constexpr Op on_small[] = {Op::exp, Op::expm1, Op::tan, Op::asin, Op::acos, Op::sinh, Op::cosh, Op::atanh};
    constexpr double exponents[] = {2, 3, 0.5, -1, 1.7};
    const int variant = kind / 14;
    switch (kind % 14) {
      case 0: return apply(Op::add, x, y);
      case 1: return apply(Op::sub, x, y);
      case 2: return apply(variant % 2 ? Op::mul : Op::mulz, x, within_one(y));
      case 3: return apply(Op::div, x, positive(y));
      case 4: return apply(anywhere[variant % 9], apply(Op::add, x, constant(0.1234)));
      case 5: return apply(on_positives[variant % 4], positive(x));
      case 6: return apply(on_small[variant % 8], within_one(x));
      case 7:
        return apply(Op::pow, positive(within_one(x)),
                     variant % 6 < 5 ? constant(exponents[variant % 6]) : within_one(y));
      case 8: return add({Op::less, x, apply(Op::add, y, constant(0.01234)), apply(Op::sin, x), y, 0});
      case 9: return apply(Op::mul, constant(variant % 2 ? -0.5 : 1e-9), x);
      // What the simplifier rewrites.
      case 10: return apply(Op::log, apply(Op::exp, within_one(x)));
      case 11: return apply(Op::sub, apply(Op::add, x, y), x);
      case 12: {
        const int p = apply(Op::div, constant(1), apply(Op::add, constant(1), apply(Op::exp, within_one(x))));
        if (variant % 3 == 0) return apply(Op::log1p, apply(Op::neg, p));
        return apply(Op::log, variant % 3 == 1 ? p : apply(Op::sub, constant(1), p));
      }
      default: return apply(Op::div, positive(x), apply(Op::div, positive(x), positive(y)));
    }
  }

  // In each of the patterns that the engine tells apart, or as data.
  std::vector<int> column(int size) {
    const std::vector<int>& source =
        vectors_[below(2) ? vectors_.size() - 1 : below(static_cast<int>(vectors_.size()))];
    const int pattern = below(7), length = static_cast<int>(source.size()), offset = below(length), run = 5 + below(60);
    std::vector<int> picked;
    for (int i = 0; i < size; i++) {
      const std::array<int, 6> positions{offset, i, i / run, offset + i % run, i % run * 3, below(length)};
      picked.push_back(pattern < 6 ? source[positions[pattern] % length] : constant(below(6) ? uniform() : below(2)));
    }
    return picked;
  }

  std::vector<int> mapped(int size, bool recursive) {
    std::vector<std::vector<int>> columns(1 + below(4));
    for (auto& entries : columns) entries = column(size);
    std::vector<std::array<int, 2>> formula(1 + below(below(8) ? 6 : 60));
    for (auto& [kind, other] : formula) kind = below(14 * 72), other = below(1000);

    std::vector<int> results;
    for (int i = 0; i < size; i++) {
      std::vector<int> values;
      for (const auto& entries : columns) values.push_back(entries[i]);
      if (recursive && i > 0) values.push_back(within_one(results.back()));
      for (const auto& [kind, other] : formula)
        values.push_back(combine(kind, values.back(), values[other % values.size()]));
      results.push_back(apply(Op::atan, values.back()));
    }
    return results;
  }

  std::vector<int> group_sums(const std::vector<int>& terms) {
    std::vector<int> sums;
    const std::size_t size = 2 + below(30);
    for (std::size_t i = 0; i < terms.size(); i++) {
      if (i % size == 0) sums.push_back(constant(0));
      sums.back() = apply(i % 3 ? Op::add : Op::sub, sums.back(), terms[i]);
    }
    return sums;
  }

  std::vector<std::vector<int>> vectors_;
};
