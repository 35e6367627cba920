// Stationary processes of unit variance, along an array's last dimension.
#pragma once

#include "tmbpy/density/covariance.hpp"

namespace density {

template <class Marginal>
class AR1_t : public tmbpy::model::Gaussian<AR1_t<Marginal>, typename Marginal::scalartype> {
  using Type = typename Marginal::scalartype;

 public:
  AR1_t() = default;
  AR1_t(const Type& phi, const Marginal& marginal = {}) : phi_(phi), marginal_(marginal) {}

  void add_factors(tmbpy::model::Field<Type>& field) const {
    const tmbpy::model::Fibres along = field.axes.take("AR1");
    const Type variance = (1.0 - phi_) * (1.0 + phi_), own = 1.0 / sqrt(variance), previous = -phi_ * own;
    std::vector<tmbpy::model::Entry<Type>> entries;
    for (int t = 0; t < along.length; t++) {
      if (t > 0) entries.push_back({t, t - 1, previous});
      entries.push_back({t, t, t > 0 ? own : Type(1)});
    }
    const double steps = std::max(static_cast<double>(along.length) - 1, 0.0);
    field.factors.push_back({along, std::move(entries), true, -steps * log(variance)});
    marginal_.add_factors(field);
  }

 private:
  Type phi_ = 0;
  Marginal marginal_;
};

template <class Marginal>
AR1_t<Marginal> AR1(const typename Marginal::scalartype& phi, const Marginal& marginal) {
  return {phi, marginal};
}

template <class Type>
AR1_t<N01<Type>> AR1(const Type& phi) {
  return {phi};
}

template <class Type>
class ARk_t : public tmbpy::model::Gaussian<ARk_t<Type>, Type> {
 public:
  ARk_t() = default;
  // The Levinson-Durbin recursion, run backwards, gives the best predictors from fewer values.
  ARk_t(const vector<Type>& phi) : predictors_(phi.size() + 1, phi), variances_(phi.size() + 1, Type(1)) {
    for (Eigen::Index m = phi.size(); m > 0; m--) {
      const vector<Type>& longer = predictors_[m];
      const Type partial = longer(m - 1);
      variances_[m] = (1.0 - partial) * (1.0 + partial);
      predictors_[m - 1].resize(m - 1);
      for (Eigen::Index j = 0; j < m - 1; j++)
        predictors_[m - 1](j) = (longer(j) + partial * longer(m - 2 - j)) / variances_[m];
    }
    for (std::size_t m = 1; m < variances_.size(); m++) variances_[m] *= variances_[m - 1];
  }

  // The autocorrelations at the first n lags, from 0.
  vector<Type> cov(int n) const {
    vector<Type> found(n);
    for (int lag = 0; lag < n; lag++) {
      if (lag == 0) found(0) = Type(1);
      for (int j = 0; j < order_at(lag); j++) found(lag) += predictors_[order_at(lag)](j) * found(lag - 1 - j);
    }
    return found;
  }

  void add_factors(tmbpy::model::Field<Type>& field) const {
    tmbpy::model::Factor<Type> factor{field.axes.take("ARk"), {}, true, Type(0)};
    for (int t = 0; t < factor.along.length; t++) {
      const int order = order_at(t);
      const Type own = 1.0 / sqrt(variances_[order]);
      for (int j = 0; j < order; j++) factor.entries.push_back({t, t - 1 - j, -predictors_[order](j) * own});
      factor.entries.push_back({t, t, own});
      factor.log_determinant -= log(variances_[order]);
    }
    field.factors.push_back(std::move(factor));
  }

 private:
  int order_at(int t) const { return std::min(t, static_cast<int>(predictors_.size()) - 1); }

  std::vector<vector<Type>> predictors_{{}};
  std::vector<Type> variances_{Type(1)};
};

template <class Type>
ARk_t<Type> ARk(const vector<Type>& phi) {
  return {phi};
}

// x'' = 2 shape x' / scale - x / scale^2 + noise, on any grid, for shape < 0. A time has its value and then its slope.
template <class Type>
class contAR2_t : public tmbpy::model::Gaussian<contAR2_t<Type>, Type> {
 public:
  contAR2_t() = default;
  contAR2_t(const vector<Type>& grid, const Type& shape, const Type& scale = Type(1)) {
    using namespace tmbpy::model;
    matrix<Type> drift(2, 2), stationary = identity<Type>(2);
    drift << Type(0), Type(1), -1.0 / (scale * scale), 2.0 * shape / scale;
    stationary(1, 1) = 1.0 / (scale * scale);
    for (int t = 0; t < grid.size(); t++) {
      matrix<Type> transition(2, 2), root = stationary;
      if (t > 0) {
        transition = atomic::expm(matrix<Type>(drift * (grid(t) - grid(t - 1))));
        root = stationary - transition * stationary * matrix<Type>(transition.transpose());
      }
      log_determinant_ -= tmbpy::dense::cholesky(root.data(), 2);
      matrix<Type> rows(2, 4);
      rows << -transition, identity<Type>(2);
      for (int j = 0; j < 4; j++) tmbpy::dense::solve_lower(root.data(), 2, &rows(0, j));
      for (const auto& [row, column, value] : entries_of(rows))
        entries_.push_back({2 * t + row, 2 * t - 2 + column, value});
    }
    size_ = 2 * grid.size();
  }

  using tmbpy::model::Gaussian<contAR2_t, Type>::operator();
  Type operator()(const vector<Type>& x, const vector<Type>& slopes) const {
    matrix<Type> both(2, x.size());
    both << x.matrix().transpose(), slopes.matrix().transpose();
    return (*this)(both);
  }

  void add_factors(tmbpy::model::Field<Type>& field) const {
    field.factors.push_back({field.axes.take("contAR2", size_), entries_, true, log_determinant_});
  }

 private:
  std::vector<tmbpy::model::Entry<Type>> entries_;
  Type log_determinant_ = 0;
  Eigen::Index size_ = 0;
};

template <class Type, class Grid>
contAR2_t<Type> contAR2(const Grid& grid, const Type& shape, const Type& scale = Type(1)) {
  return {grid, shape, scale};
}

}  // namespace density
