// Densities that are made from others.
#pragma once

#include "tmbpy/density/factors.hpp"

namespace density {

// Calling a scaled density asks nothing of the inner one but that it can be called, so it may be a template's own.
template <class Inner>
class SCALE_t : public tmbpy::model::Gaussian<SCALE_t<Inner>, typename Inner::scalartype> {
  using Type = typename Inner::scalartype;

 public:
  SCALE_t() = default;
  SCALE_t(const Inner& inner, const Type& scale) : inner_(inner), scale_(scale) {}

  template <class Values>
  Type operator()(const Values& values) const {
    array<Type> x = tmbpy::model::as_array<Type>(values);
    const Type inverse = 1.0 / scale_;
    for (Eigen::Index i = 0; i < x.size(); i++) x(i) *= inverse;
    return inner_(x) + static_cast<double>(x.size()) * log(scale_);
  }

  vector<Type> variance() const { return inner_.variance() * (scale_ * scale_); }

  void add_factors(tmbpy::model::Field<Type>& field) const {
    field.factors.push_back({{field.axes.dim.prod(), 1, 1}, {{0, 0, 1.0 / scale_}}, true, -2.0 * log(scale_)});
    inner_.add_factors(field);
  }

 private:
  mutable Inner inner_;
  Type scale_ = 1;
};

template <class Inner>
SCALE_t<Inner> SCALE(const Inner& inner, const typename Inner::scalartype& scale) {
  return {inner, scale};
}

template <class Inner>
class VECSCALE_t : public tmbpy::model::Gaussian<VECSCALE_t<Inner>, typename Inner::scalartype> {
  using Type = typename Inner::scalartype;

 public:
  VECSCALE_t() = default;
  VECSCALE_t(const Inner& inner, const vector<Type>& scales) : inner_(inner), scales_(scales) {
    for (const Type& scale : scales) log_volume_ += log(scale);
  }

  template <class Values>
  Type operator()(const Values& values) const {
    array<Type> x = tmbpy::model::as_array<Type>(values);
    if (x.size() != scales_.size()) tmbpy::model::fail_sizes("VECSCALE", {scales_.size(), 1}, {x.size(), 1});
    for (Eigen::Index i = 0; i < x.size(); i++) x(i) /= scales_(i);
    return inner_(x) + log_volume_;
  }

  void add_factors(tmbpy::model::Field<Type>& field) const {
    tmbpy::model::Axes own = field.axes;
    tmbpy::model::Factor<Type> factor{own.take("VECSCALE", scales_.size()), {}, true, -2.0 * log_volume_};
    for (int i = 0; i < scales_.size(); i++) factor.entries.push_back({i, i, 1.0 / scales_(i)});
    field.factors.push_back(std::move(factor));
    inner_.add_factors(field);
    field.axes.left = std::min(field.axes.left, own.left);
  }

 private:
  mutable Inner inner_;
  vector<Type> scales_;
  Type log_volume_ = 0;
};

template <class Inner>
VECSCALE_t<Inner> VECSCALE(const Inner& inner, const vector<typename Inner::scalartype>& scales) {
  return {inner, scales};
}

// The Kronecker product. `Last` acts on an array's last dimensions, and `First` on those before.
template <class Last, class First>
class SEPARABLE_t : public tmbpy::model::Gaussian<SEPARABLE_t<Last, First>, typename Last::scalartype> {
 public:
  SEPARABLE_t() = default;
  SEPARABLE_t(const Last& last, const First& first) : last_(last), first_(first) {}

  void add_factors(tmbpy::model::Field<typename Last::scalartype>& field) const {
    const Eigen::Index before = field.axes.left;
    last_.add_factors(field);
    if (field.axes.left == before) field.axes.take("SEPARABLE");  // white noise takes no dimension by itself
    first_.add_factors(field);
  }

 private:
  Last last_;
  First first_;
};

template <class Last, class First>
SEPARABLE_t<Last, First> SEPARABLE(const Last& last, const First& first) {
  return {last, first};
}

// The marginal density of some elements. It takes all of them, and ignores the others.
template <class Inner>
class PROJ_t : public tmbpy::model::Gaussian<PROJ_t<Inner>, typename Inner::scalartype> {
  using Type = typename Inner::scalartype;

 public:
  PROJ_t() = default;
  PROJ_t(const Inner& inner, const vector<int>& kept) : inner_(inner), kept_(kept) {}

  void add_factors(tmbpy::model::Field<Type>& field) const {
    using namespace tmbpy::model;
    const Fibres along = field.axes.take("PROJ");
    const array<Type> units = as_array<Type>(identity<Type>(along.length));
    const matrix<Type> covariance = atomic::matinv(inner_.jacobian(units).matrix());
    matrix<Type> precision(kept_.size(), kept_.size());
    for (Eigen::Index j = 0; j < kept_.size(); j++)
      for (Eigen::Index i = 0; i < kept_.size(); i++) precision(i, j) = covariance(kept_(i), kept_(j));
    // The second term takes back the constants of the elements that are ignored.
    const Type log_determinant = -invert(precision, Symmetry::positive_definite).log_abs +
                                 2 * log_sqrt_two_pi * static_cast<double>(along.length - kept_.size());
    std::vector<Entry<Type>> entries = entries_of(precision);
    for (Entry<Type>& entry : entries) entry = {kept_(entry.row), kept_(entry.column), entry.value};
    field.factors.push_back({along, std::move(entries), false, log_determinant});
  }

 private:
  Inner inner_;
  vector<int> kept_;
};

template <class Inner>
PROJ_t<Inner> PROJ(const Inner& inner, const vector<int>& kept) {
  return {inner, kept};
}

}  // namespace density
