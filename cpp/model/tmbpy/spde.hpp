// The precision of a Matern field on a triangulated mesh (Lindgren, Rue and Lindstrom, 2011), without its tau.
#pragma once

#include <map>

#include "tmbpy/r/conversions.hpp"

namespace tmbpy::model {

// The sum of weights[k] * terms[k], for terms that are data. Each entry is then one short sum on the tape.
template <class Type, class Data>
Eigen::SparseMatrix<Type> weighted_sum(const std::vector<Type>& weights,
                                       const std::vector<Eigen::SparseMatrix<Data>>& terms) {
  const Extent shape = extent(terms[0]);
  for (const auto& term : terms)
    if (term.rows() != shape.rows || term.cols() != shape.cols) fail_sizes("Q_spde", shape, extent(term));
  std::vector<Entry<Type>> entries;
  for (int j = 0; j < shape.cols; j++) {
    std::map<int, Type> column;
    for (std::size_t k = 0; k < terms.size(); k++)
      for (typename Eigen::SparseMatrix<Data>::InnerIterator entry(terms[k], j); entry; ++entry)
        column[entry.index()] += weights[k] * entry.value();
    for (const auto& [row, value] : column) entries.push_back({row, j, value});
  }
  return sparse_from(shape, entries);
}

}  // namespace tmbpy::model

namespace R_inla {

using Eigen::SparseMatrix;
using tmbutils::array, tmbutils::asSparseMatrix, tmbutils::matrix, tmbutils::vector;

template <class Type>
struct spde_t {
  spde_t() = default;
  spde_t(SEXP x) : M0(part(x, "M0")), M1(part(x, "M1")), M2(part(x, "M2")) {}

  static SparseMatrix<Type> part(SEXP x, const char* name) {
    return asSparseMatrix<Type>(getListElement(x, name, is_given));
  }
  static bool is_given(SEXP x) { return x; }

  SparseMatrix<Type> M0, M1, M2;
};

template <class Type>
SparseMatrix<Type> Q_spde(const spde_t<Type>& spde, const Type& kappa) {
  const Type square = kappa * kappa;
  return tmbpy::model::weighted_sum<Type, Type>({square * square, 2.0 * square, Type(1)}, {spde.M0, spde.M1, spde.M2});
}

template <class Type>
struct spde_aniso_t {
  spde_aniso_t() = default;
  spde_aniso_t(SEXP x)
      : n_s(Rf_asInteger(getListElement(x, "n_s", isNumericScalar))),
        n_tri(Rf_asInteger(getListElement(x, "n_tri", isNumericScalar))),
        Tri_Area(asVector<Type>(getListElement(x, "Tri_Area", Rf_isNumeric))),
        E0(asMatrix<Type>(getListElement(x, "E0", Rf_isMatrix))),
        E1(asMatrix<Type>(getListElement(x, "E1", Rf_isMatrix))),
        E2(asMatrix<Type>(getListElement(x, "E2", Rf_isMatrix))),
        TV(asMatrix<int>(getListElement(x, "TV", Rf_isMatrix))),
        G0(spde_t<Type>::part(x, "G0")),
        G0_inv(spde_t<Type>::part(x, "G0_inv")) {}

  int n_s = 0, n_tri = 0;
  vector<Type> Tri_Area;
  matrix<Type> E0, E1, E2;  // the edge opposite each of a triangle's vertices
  matrix<int> TV;
  SparseMatrix<Type> G0, G0_inv;
};

// The stiffness matrix is linear in the adjugate of H, so the precision is a sum of ten matrices of data.
template <class Type>
SparseMatrix<Type> Q_spde(const spde_aniso_t<Type>& spde, const Type& kappa, const matrix<Type>& H) {
  using Sparse = SparseMatrix<double>;
  const auto data = [](const SparseMatrix<Type>& a) -> Sparse {
    return a.unaryExpr([](const Type& x) { return asDouble(x); });
  };
  const matrix<Type>* edges[] = {&spde.E0, &spde.E1, &spde.E2};
  const Type square = kappa * kappa, adjugate[] = {H(1, 1), -0.5 * (H(0, 1) + H(1, 0)), H(0, 0)};
  std::vector<Eigen::Triplet<double>> triplets[3];
  for (int t = 0; t < spde.n_tri; t++)
    for (int i = 0; i < 3; i++) {
      tmbpy::model::check_index("the vertex", spde.TV(t, i), spde.n_s);
      for (int j = 0; j < 3; j++)
        for (int k = 0; k < 4; k++)
          triplets[k / 2 + k % 2].emplace_back(
              spde.TV(t, i), spde.TV(t, j),
              asDouble((*edges[i])(t, k / 2) * (*edges[j])(t, k % 2) / (4.0 * spde.Tri_Area(t))));
    }

  const Sparse inverse_mass = data(spde.G0_inv);
  std::vector<Sparse> stiffness(3, Sparse(spde.n_s, spde.n_s)), terms{data(spde.G0)};
  std::vector<Type> weights{square * square};
  for (int k = 0; k < 3; k++) {
    stiffness[k].setFromTriplets(triplets[k].begin(), triplets[k].end());
    terms.push_back(stiffness[k]);
    weights.push_back(2.0 * square * adjugate[k]);
    for (int m = 0; m <= k; m++) {
      const Sparse product = Sparse(stiffness[k] * inverse_mass) * stiffness[m];
      terms.push_back(m == k ? product : Sparse(product + Sparse(product.transpose())));
      weights.push_back(adjugate[k] * adjugate[m]);
    }
  }
  return tmbpy::model::weighted_sum(weights, terms);
}

}  // namespace R_inla
