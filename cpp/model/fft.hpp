// The discrete Fourier transform. As in TMB, a template includes this itself.
#pragma once

#include <complex>

#include "tmbpy/prelude.hpp"

#include <unsupported/Eigen/FFT>

namespace atomic {

// Unscaled in both directions, as R's is.
template <class Type>
vector<std::complex<Type>> fft(const vector<std::complex<Type>>& x, bool inverse = false) {
  if (x.size() < 2) return x;
  vector<std::complex<Type>> y(x.size());
  Eigen::FFT<Type> transform;
  transform.SetFlag(Eigen::FFT<Type>::Unscaled);
  inverse ? transform.inv(y.data(), x.data(), x.size()) : transform.fwd(y.data(), x.data(), x.size());
  return y;
}

}  // namespace atomic
