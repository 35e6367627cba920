// Gaussian Markov random fields, which are given by a sparse precision.
#pragma once

#include <map>

#include "tmbpy/density/factors.hpp"

namespace density {

template <class Type>
class GMRF_t : public tmbpy::model::Gaussian<GMRF_t<Type>, Type> {
  using Base = tmbpy::model::Gaussian<GMRF_t, Type>;

 public:
  GMRF_t() = default;
  GMRF_t(const Eigen::SparseMatrix<Type>& precision, int order = 1, bool normalize = true) {
    setQ(precision, order, normalize);
  }
  // On a lattice: the columns of `nodes` are coordinates, and those at a distance of 1 are neighbours.
  GMRF_t(const array<Type>& nodes, const vector<Type>& delta, int order = 1, bool normalize = true) {
    const matrix<Type> places = nodes.matrix();
    std::vector<tmbpy::model::Entry<Type>> entries;
    for (int j = 0; j < places.cols(); j++) {
      const std::size_t first = entries.size();
      std::size_t diagonal = 0;
      for (int i = 0; i < places.cols(); i++) {
        if (i == j) diagonal = entries.size();
        if (i == j || CppAD::Integer((places.col(i) - places.col(j)).squaredNorm()) == 1)
          entries.push_back({i, j, Type(-1)});
      }
      entries[diagonal].value = delta(j) + static_cast<double>(entries.size() - first - 1);
    }
    setQ(tmbpy::model::sparse_from({places.cols(), places.cols()}, entries), order, normalize);
  }

  // The precision is raised to the power `order`. Without `normalize`, its log determinant is left out.
  void setQ(const Eigen::SparseMatrix<Type>& precision, int order = 1, bool normalize = true) {
    using namespace tmbpy::model;
    require_square("GMRF", precision);
    if (order < 1) fail("GMRF needs an order of at least 1, but has " + std::to_string(order));
    size_ = precision.rows();
    entries_ = entries_of(precision);
    log_determinant_ = normalize ? static_cast<double>(order) * log_determinant(size_, entries_) : Type(0);
    for (int power = 1; power < order; power++) entries_ = times(precision, entries_);
  }

  Type operator()(const vector<Type>& x) const { return Base::operator()(x); }
  Type Quadform(const vector<Type>& x) const {
    return (x * this->jacobian(tmbpy::model::as_array<Type>(x)).vec()).sum();
  }

  vector<Type> variance() const {
    matrix<Type> inverse = tmbpy::model::dense_from(size_, entries_);
    tmbpy::model::invert(inverse, tmbpy::model::Symmetry::positive_definite);
    return inverse.diagonal();
  }

  using Base::simulate;
  vector<Type> simulate() const { return this->draw(size_); }

  void add_factors(tmbpy::model::Field<Type>& field) const {
    field.factors.push_back({field.axes.take("GMRF", size_), entries_, false, log_determinant_});
  }

 private:
  using Entries = std::vector<tmbpy::model::Entry<Type>>;

  // Eigen's sparse product would add a second to compiling every template that has a GMRF.
  static Entries times(const Eigen::SparseMatrix<Type>& left, const Entries& right) {
    std::map<std::pair<int, int>, Type> sums;
    for (const auto& [row, column, value] : right)
      for (typename Eigen::SparseMatrix<Type>::InnerIterator entry(left, row); entry; ++entry)
        sums[{column, entry.index()}] += entry.value() * value;
    Entries product;
    for (const auto& [place, value] : sums) product.push_back({place.second, place.first, value});
    return product;
  }

  Entries entries_;
  Type log_determinant_ = 0;
  Eigen::Index size_ = 0;
};

template <class Type>
GMRF_t<Type> GMRF(const Eigen::SparseMatrix<Type>& precision, int order, bool normalize = true) {
  return {precision, order, normalize};
}

template <class Type>
GMRF_t<Type> GMRF(const Eigen::SparseMatrix<Type>& precision, bool normalize = true) {
  return {precision, 1, normalize};
}

template <class Type>
GMRF_t<Type> GMRF(const array<Type>& nodes, const vector<Type>& delta, int order = 1, bool normalize = true) {
  return {nodes, delta, order, normalize};
}

template <class Type>
GMRF_t<Type> GMRF(const array<Type>& nodes, const Type& delta, int order = 1, bool normalize = true) {
  return {nodes, vector<Type>::Constant(nodes.cols(), delta), order, normalize};
}

}  // namespace density
