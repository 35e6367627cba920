// What the three Gaussian models of Brehm et al. (2021) share: checks of the data, start values and the effects' form.
#pragma once
#include <TMB.hpp>

template <class Type>
void check_column(const char* name, const vector<Type>& values, Eigen::Index rows) {
  if (values.size() != rows) Rf_error("%s has %td values, but y has %td", name, values.size(), rows);
  if (rows == 0) Rf_error("%s is empty", name);
  for (int i = 0; i < rows; i++)
    if (!std::isfinite(asDouble(values(i))))
      Rf_error("%s[%d] is %g; drop the rows with missing values", name, i, asDouble(values(i)));
}

// Each row's place among the distinct labels in rising order, so that labels may start anywhere and have gaps.
struct Groups {
  vector<int> of_row, labels;

  Groups(const char* name, const vector<int>& column, Eigen::Index rows) : of_row(column.size()) {
    check_column(name, column, rows);
    for (int i = 0; i < rows; i++)
      if (column(i) == NA_INTEGER) Rf_error("%s[%d] is NA; drop the rows with missing values", name, i);
    std::vector<int> distinct(column.data(), column.data() + rows);
    std::sort(distinct.begin(), distinct.end());
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    labels = Eigen::Map<Eigen::ArrayXi>(distinct.data(), distinct.size());
    for (int i = 0; i < rows; i++)
      of_row(i) = std::lower_bound(distinct.begin(), distinct.end(), column(i)) - distinct.begin();
  }
};

// A start for the log of a standard deviation, in the units of the values.
template <class Type>
double log_spread(const vector<Type>& values) {
  const double variance = asDouble((values - values.mean()).square().mean());
  return variance > 0 ? log(variance) / 2 : 0;
}

// A start for an intercept and a slope.
template <class Type>
vector<Type> flat_line(const vector<Type>& y) {
  vector<Type> line(2);
  line(0) = y.mean();
  return line;
}

// Normal effects with mean 0 and sd tau. The parameter is the effects themselves if centred, and otherwise their
// multiples of tau.
template <class Type>
struct Effects {
  vector<Type> values;
  Type nll;

  Effects(const vector<Type>& parameter, Type tau, bool centred)
      : values(centred ? parameter : vector<Type>(tau * parameter)),
        nll(-sum(dnorm(parameter, Type(0), centred ? tau : Type(1), true))) {}
};
