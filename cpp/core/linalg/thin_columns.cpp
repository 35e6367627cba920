// In a chain each column waits for the one before, so what passes between neighbours is kept in a register.
#include "core/linalg/thin_columns.hpp"

#include <cmath>
#include <type_traits>

namespace tmbpy::thin_columns {
namespace {

// Passes the commonest lengths as constants, so that their loops unroll.
template <class Body>
[[gnu::always_inline]] inline void with_length(int length, Body body) {
  if (length == 1) return body(std::integral_constant<int, 1>());
  if (length == 2) return body(std::integral_constant<int, 2>());
  if (length == 3) return body(std::integral_constant<int, 3>());
  if (length > 0) body(length);
}

// Calls visit(a, position) for the entries (rows[a], rows[b]) with a > b. Moves `targets` on, if there are any.
template <class Length, class Visit>
[[gnu::always_inline]] inline void for_pairs(const int* rows, Length length, int b, int diagonal, const int*& targets,
                                             Visit visit) {
  if (targets) {
    for (int a = b + 1; a < length; a++) visit(a, *targets++);
  } else {
    const int shift = diagonal - rows[b];
    for (int a = b + 1; a < length; a++) visit(a, shift + rows[a]);
  }
}

// With S the gradient in the later columns, and m = (the gradient in the column l) / 2d, the column's own is
// n = m - S l, and its diagonal's is that in d less l'(n + m). The inverse is the case of log det(H): m = 0.
template <bool seeded>
void reverse(const FactorPattern& pattern, const double* factor, double* result) {
  const int* start = pattern.column_start.data();
  const int* listed = pattern.targets.data() + pattern.targets.size();
  double diagonal = pattern.thin < pattern.size() ? result[start[pattern.thin]] : 0;
  for (int j = pattern.thin; j-- > 0;) {
    const int first = start[j] + 1, *rows = pattern.rows.data() + first;
    const double *l = factor + first, inverse = 1 / l[-1], next_diagonal = diagonal;
    double* n = result + first;
    diagonal = seeded ? n[-1] : inverse;
    with_length(start[j + 1] - first, [&](auto length) {
      const int* targets = length > 1 && pattern.lists_targets[j] ? listed -= length * (length - 1) / 2 : nullptr;
      for (int a = 0; a < length; a++) {
        n[a] = seeded ? n[a] * (inverse / 2) : 0;
        if (seeded) diagonal -= l[a] * n[a];
      }
      for (int b = 0; b < length; b++) {
        const int target = start[rows[b]];
        const double weight = l[b];
        double sum = n[b];
        for_pairs(rows, length, b, target, targets, [&](int a, int position) {
          const double s = result[position];
          sum -= s * l[a];
          n[a] -= s * weight;
        });
        n[b] = sum -= weight * (b == 0 && rows[0] == j + 1 ? next_diagonal : result[target]);
        diagonal -= weight * sum;
      }
    });
    n[-1] = diagonal;
  }
}

}  // namespace

int factorize(const FactorPattern& pattern, double* factor, double* pivots) {
  const int *start = pattern.column_start.data(), *listed = pattern.targets.data();
  double pivot = 0;
  bool chained = false;
  for (int j = 0; j < pattern.thin; j++) {
    const int first = start[j] + 1, *rows = pattern.rows.data() + first;
    double* l = factor + first;
    if (!chained) pivot = l[-1];
    if (!(pivot > pivots[j] && std::isfinite(pivot))) return j;
    const double inverse = 1 / (pivots[j] = pivot);
    chained = false;
    with_length(start[j + 1] - first, [&](auto length) {
      const int* targets = length > 1 && pattern.lists_targets[j] ? listed : nullptr;
      for (int b = 0; b < length; b++) {
        const int target = start[rows[b]];
        const double weight = l[b] * inverse, updated = factor[target] -= weight * l[b];
        if (b == 0) pivot = updated;
        for_pairs(rows, length, b, target, targets, [&](int a, int position) { factor[position] -= weight * l[a]; });
        l[b] = weight;
      }
      chained = rows[0] == j + 1;
      if (targets) listed = targets;
    });
  }
  return pattern.thin;
}

void forward(const FactorPattern& pattern, const double* factor, double* x) {
  const int *start = pattern.column_start.data(), *rows = pattern.rows.data();
  double next = 0;
  for (int j = 0, next_row = -1; j < pattern.thin; j++) {
    const int first = start[j] + 1;
    with_length(start[j + 1] - first, [&](auto length) {
      const double known = next_row == j ? next : x[j];
      next_row = rows[first];
      next = x[next_row] -= known * factor[first];
      for (int a = 1; a < length; a++) x[rows[first + a]] -= known * factor[first + a];
    });
  }
}

void backward(const FactorPattern& pattern, int columns, const double* factor, double* x, double* result) {
  const int *start = pattern.column_start.data(), *rows = pattern.rows.data();
  double last = columns < pattern.size() ? x[columns] : 0;
  for (int j = columns; j-- > 0;) {
    const int first = start[j] + 1;
    double sum = x[j];
    with_length(start[j + 1] - first, [&](auto length) {
      for (int a = length - 1; a > 0; a--) sum -= factor[first + a] * x[rows[first + a]];
      sum -= factor[first] * (rows[first] == j + 1 ? last : x[rows[first]]);
    });
    result[pattern.original[j]] = x[j] = last = sum;
  }
}

void invert(const FactorPattern& pattern, const double* factor, double* inverse) {
  reverse<false>(pattern, factor, inverse);
}

void pull_back(const FactorPattern& pattern, const double* factor, double* gradient) {
  reverse<true>(pattern, factor, gradient);
}

}  // namespace tmbpy::thin_columns
