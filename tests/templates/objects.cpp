#include <TMB.hpp>

template <class Type>
struct matrices_t : vector<matrix<Type>> {
  matrices_t(SEXP x) {
    this->resize(LENGTH(x));
    for (int i = 0; i < LENGTH(x); i++) (*this)(i) = asMatrix<Type>(VECTOR_ELT(x, i));
  }
};

template <class Type>
struct settings_t {
  settings_t(SEXP x)
      : weight(REAL(getListElement(x, "weight"))[0]),
        label(CHAR(STRING_ELT(getListElement(x, "label"), 0))),
        cube(tmbutils::asArray<Type>(getListElement(x, "cube"))),
        links(tmbutils::asSparseMatrix<Type>(getListElement(getListElement(x, "inner"), "links"))),
        facts(5) {
    const SEXP names = Rf_getAttrib(x, R_NamesSymbol);
    facts << LENGTH(x), Rf_isNull(getListElement(x, "absent")), Rf_isNewList(x),
        Rf_isMatrix(getListElement(x, "weight")), std::string(CHAR(STRING_ELT(names, 1))) == "label";
  }

  Type weight;
  std::string label;
  array<Type> cube;
  Eigen::SparseMatrix<Type> links;
  vector<int> facts;
};

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_STRING(name);
  PARAMETER(mu);

  if (name == "arrays") {
    DATA_ARRAY(a);
    DATA_IARRAY(k);
    PARAMETER_ARRAY(b);
    const vector<int> order = std::vector{1, 2, 0};
    array<Type> written(2, 3, 4), copy = a, reshaped = a, resized;
    written.col(1) = a.col(2);
    written.col(3).col(0) = a.col(0).col(1) * b.col(0).col(1);
    written(1, 2, 0) = a(7);
    written.col(2) += Type(1);
    copy(0, 0, 0) = -1;
    reshaped.setdim(std::vector{6, 4});
    resized = a.col(1);
    vector<int> shape(6);
    shape << a.rows(), a.cols(), a.size(), a.dim(1), a.index(order), a.tuple(15)(1);
    REPORT(a) REPORT(k) REPORT(written) REPORT(reshaped) REPORT(resized) REPORT(shape);
    REPORT(a.perm(order)) REPORT(a.transpose()) REPORT(a.rotate(1)) REPORT(a.rotate(-1)) REPORT(a.matrix());
    REPORT(a.vec()) REPORT(a * b - a / Type(2)) REPORT(exp(a).sum());
    ADREPORT(b.transpose());
    return 0.5 * (mu * mu + (b - a).square().sum());
  }

  if (name == "lists") {
    DATA_STRUCT(matrices, matrices_t);
    DATA_STRUCT(settings, settings_t);
    DATA_VECTOR(y);
    DATA_FACTOR(group);
    matrix<int> missing(y.size(), 3);
    for (int i = 0; i < y.size(); i++)
      missing.row(i) << R_IsNA(asDouble(y(i))), y(i) != y(i), !R_finite(asDouble(y(i)));
    if (missing.sum() > 0) Rf_warning("%d of y are missing", missing.col(0).sum());
    const vector<matrix<Type>> copies = matrices;
    vector<vector<vector<Type>>> nested(1);
    nested(0) = split(y, group);
    const vector<bool> flags = std::vector{true, false};
    REPORT(copies) REPORT(nested) REPORT(flags) REPORT(missing) REPORT(NLEVELS(group));
    REPORT(settings.label) REPORT(settings.cube) REPORT(settings.links) REPORT(settings.facts);
    for (int i = 0; i < 2; i++) ADREPORT(mu * copies(i).sum());
    ADREPORT(copies(1) * mu);
    return 0.5 * settings.weight * (mu - 1.0) * (mu - 1.0);
  }

  if (name == "indicators") {
    DATA_VECTOR(y);
    DATA_VECTOR_INDICATOR(keep, y);
    DATA_ARRAY(z);
    DATA_ARRAY_INDICATOR(keep_z, z);
    const vector<Type> below = pnorm(y, mu, Type(1));
    const auto last = keep.segment(1, 2);
    REPORT(last.cdf_upper) REPORT(keep.order()) REPORT(keep_z.dim);
    return -(keep * dnorm(y, mu, Type(1), true) + keep.cdf_lower * log(below) + keep.cdf_upper * log(1 - below)).sum() +
           keep_z(1, 0) * z(1, 0) * mu;
  }

  if (name == "spde") {
    using namespace R_inla;
    DATA_STRUCT(mesh, spde_t);
    DATA_STRUCT(triangles, spde_aniso_t);
    PARAMETER_MATRIX(H);
    PARAMETER_VECTOR(x);
    const Eigen::SparseMatrix<Type> Q = Q_spde(mesh, exp(mu)), stretched = Q_spde(triangles, exp(mu), H);
    REPORT(Q) REPORT(stretched);
    return density::GMRF(Q)(x) + density::GMRF(stretched)(x);
  }

  array<Type> a(2, 3);
  if (name == "index") return a(2, 0);
  if (name == "rank") return a(0, 0, 0);
  if (name == "slice") return a.col(3).sum();
  if (name == "assignment") a.col(0) = vector<Type>(3);
  if (name == "perm") a.perm(std::vector{0, 0});
  return mu;
}
