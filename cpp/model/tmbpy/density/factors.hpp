// A zero-mean Gaussian field whose precision is a product of factors, each of which acts along some of an array's
// dimensions. A density only lists its factors; its value, its precision and its draws follow from those.
#pragma once

#include "tmbpy/array.hpp"
#include "tmbpy/draws.hpp"
#include "tmbpy/log_densities.hpp"
#include "tmbpy/sparse.hpp"

namespace tmbpy::model {

// The flat array, read as inner x length x outer.
struct Fibres {
  Eigen::Index inner, length, outer;
};

// Hands out an array's dimensions, from the last. Any that are left over are independent copies.
struct Axes {
  // As many as make up this length; or one, if the length is negative.
  Fibres take(const char* density, Eigen::Index length = -1);

  vector<int> dim;
  Eigen::Index left = dim.size();
};

inline Fibres Axes::take(const char* density, Eigen::Index length) {
  Fibres found{1, 1, dim.tail(dim.size() - left).prod()};
  const Eigen::Index before = left;
  while (left > 0 && (left == before || found.length < length)) found.length *= dim(--left);
  if (length < 0 && left == before)
    fail(std::string(density) + " finds no dimension left for it in an array of " + std::to_string(dim.size()));
  if (length >= 0 && found.length != length) fail_sizes(density, {length, 1}, {before > 0 ? dim(before - 1) : 1, 1});
  found.inner = dim.head(left).prod();
  return found;
}

template <class Type>
struct Factor {
  Fibres along;
  // The precision Q or, if it whitens, a lower triangular W with Q = W'W, whose rows end with their diagonal.
  std::vector<Entry<Type>> entries;
  bool whitens;
  Type log_determinant;  // of Q
};

template <class Type>
struct Field {
  Type negative_log_density(const vector<Type>& x) const;
  vector<Type> precision_times(vector<Type> x) const;
  // Turns white noise into a draw.
  vector<Type> colour(vector<Type> noise) const;

  Axes axes;
  std::vector<Factor<Type>> factors = {};

 private:
  static vector<Type> multiply(const Factor<Type>& factor, const vector<Type>& x, bool transposed = false);
  static void solve_root(const Factor<Type>& factor, matrix<Type>& fibres);
};

template <class Type>
vector<Type> Field<Type>::multiply(const Factor<Type>& factor, const vector<Type>& x, bool transposed) {
  const auto [inner, length, outer] = factor.along;
  vector<Type> y(x.size());
  for (Eigen::Index k = 0; k < outer; k++)
    for (const auto& [row, column, value] : factor.entries) {
      const Type* from = x.data() + inner * ((transposed ? row : column) + length * k);
      Type* to = y.data() + inner * ((transposed ? column : row) + length * k);
      for (Eigen::Index i = 0; i < inner; i++) to[i] += value * from[i];
    }
  return y;
}

// Factors along different dimensions commute, and one that is not a whitening is the last along its own.
template <class Type>
Type Field<Type>::negative_log_density(const vector<Type>& x) const {
  Type total = static_cast<double>(x.size()) * log_sqrt_two_pi;
  vector<Type> white = x;
  for (const Factor<Type>& factor : factors) {
    total -= 0.5 * static_cast<double>(factor.along.inner * factor.along.outer) * factor.log_determinant;
    if (factor.whitens) white = multiply(factor, white);
  }
  vector<Type> weighted = white;
  for (const Factor<Type>& factor : factors)
    if (!factor.whitens) weighted = multiply(factor, weighted);
  for (Eigen::Index i = 0; i < x.size(); i++) total += 0.5 * (white(i) * weighted(i));
  return total;
}

template <class Type>
vector<Type> Field<Type>::precision_times(vector<Type> x) const {
  for (const Factor<Type>& factor : factors) x = multiply(factor, x);
  for (auto factor = factors.rbegin(); factor != factors.rend(); ++factor)
    if (factor->whitens) x = multiply(*factor, x, /*transposed=*/true);
  return x;
}

template <class Type>
void Field<Type>::solve_root(const Factor<Type>& factor, matrix<Type>& fibres) {
  const auto length = static_cast<int>(fibres.rows()), count = static_cast<int>(fibres.cols());
  if (factor.whitens) {
    for (int k = 0; k < count; k++)
      for (const auto& [row, column, value] : factor.entries)
        fibres(row, k) = row == column ? fibres(row, k) / value : fibres(row, k) - value * fibres(column, k);
  } else if constexpr (std::is_same_v<Type, double>) {
    call_sparse_block<double>({abi::Block::Kind::sparse_root_solve, length, 0, count}, factor.entries,
                              {fibres.data(), fibres.size()}, {fibres.data(), fibres.size()});
  } else {
    matrix<Type> root = dense_from(length, factor.entries);
    invert(root, Symmetry::positive_definite);
    dense::cholesky(root.data(), length);
    fibres = root * fibres;
  }
}

template <class Type>
vector<Type> Field<Type>::colour(vector<Type> noise) const {
  for (auto factor = factors.rbegin(); factor != factors.rend() && noise.size() > 0; ++factor) {
    const auto [inner, length, outer] = factor->along;
    matrix<Type> fibres(length, inner * outer);
    const auto element = [&, step = inner, size = length](Eigen::Index i) -> Type& {
      return fibres(i / step % size, i % step + step * (i / step / size));
    };
    for (Eigen::Index i = 0; i < noise.size(); i++) element(i) = noise(i);
    solve_root(*factor, fibres);
    for (Eigen::Index i = 0; i < noise.size(); i++) noise(i) = element(i);
  }
  return noise;
}

template <class Type>
array<Type> as_array(const array<Type>& x) {
  return x;
}

template <class Type, class Expression>
array<Type> as_array(const Eigen::DenseBase<Expression>& x) {
  const auto rows = static_cast<int>(x.rows()), cols = static_cast<int>(x.cols());
  return array<Type>(
      x, vector<int>(Expression::IsVectorAtCompileTime ? std::vector{rows * cols} : std::vector{rows, cols}));
}

// `Density` has add_factors(Field<Type>&).
template <class Density, class Type>
class Gaussian {
 public:
  using scalartype = Type;
  using vectortype = vector<Type>;
  using matrixtype = matrix<Type>;
  using arraytype = array<Type>;

  template <class Values>
  Type operator()(const Values& values) const {
    const array<Type> x = as_array<Type>(values);
    return field(x.dim).negative_log_density(x);
  }

  // The precision times x.
  array<Type> jacobian(const array<Type>& x) const { return {field(x.dim).precision_times(x), x.dim}; }
  array<Type> sqrt_cov_scale(const array<Type>& noise) const { return {field(noise.dim).colour(noise), noise.dim}; }
  vector<Type> sqrt_cov_scale(const vector<Type>& noise) const { return sqrt_cov_scale(as_array<Type>(noise)); }

  // Also into a slice, which is a temporary.
  template <class Values>
  void simulate(Values&& x) const {
    array<Type> noise = as_array<Type>(x);
    for (Eigen::Index i = 0; i < noise.size(); i++) noise(i) = Type(rnorm(0.0, 1.0));
    noise = sqrt_cov_scale(noise);
    for (Eigen::Index i = 0; i < noise.size(); i++) x(i) = noise(i);
  }

 protected:
  Field<Type> field(const vector<int>& dim) const {
    Field<Type> found{{dim}};
    static_cast<const Density&>(*this).add_factors(found);
    return found;
  }

  vector<Type> draw(Eigen::Index size) const {
    vector<Type> x(size);
    simulate(x);
    return x;
  }
};

}  // namespace tmbpy::model
