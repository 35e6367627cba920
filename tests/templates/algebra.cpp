#include <fft.hpp>

#include "probe.hpp"

template <class Type>
void products(Probe<Type>& out, int n) {
  const matrix<Type> data = wave(n, n, vector<Type>(3)), a = wave(n, n, out.p), b = wave(n, 7, out.q);
  const matrix<Type> c = wave(n, 7, out.p), tall = wave(8 * n, n, vector<Type>(3)), varying = wave(8 * n, n, out.p);
  const vector<Type> x = c.col(0), y = b.col(0);
  out << data * c << a * data << atomic::matmul(a, b) << c.transpose() * a.transpose() << tall * x << varying * y;
}

template <class Type>
void inverses(Probe<Type>& out, int n) {
  matrix<Type> a = wave(n, n, out.p) / Type(n) + matrix<Type>::Identity(n, n);
  a.row(0).swap(a.row(1));
  Type log_determinant;
  out << atomic::matinv(a) << atomic::logdet(a) << a.determinant() << a.inverse() * wave(n, 1, out.q);
  out << atomic::matinvpd(covariance(n, out.p), log_determinant) << log_determinant;
  out << newton::log_determinant(band(n, out.p));
}

template <class Type>
Eigen::SparseMatrix<Type> generator(const vector<Type>& p) {
  matrix<Type> rates = exp(3.0 * p(0) + wave(4, 4, p).array());
  rates(0, 2) = rates(3, 0) = 0;
  for (int i = 0; i < 4; i++) rates(i, i) -= rates.row(i).sum();
  return tmbutils::asSparseMatrix(rates);
}

template <class Type>
void run(Probe<Type>& out, const vector<Type>& p, const vector<Type>& q) {
  const matrix<Type> a = wave(3, 3, p), b = wave(2, 3, q), spd = covariance(3, p);
  const vector<Type> x = wave(4, 1, q).vec();

  CASE(small_products) products(out, 4);
  CASE(large_products) products(out, 17);
  CASE(small_inverses) inverses(out, 4);
  CASE(large_inverses) inverses(out, 17);
  CASE(pivots) {
    matrix<Type> swap(2, 2);
    swap << p(0), 1.0 + p(1), 1.0 + p(2), p(1);
    out << atomic::matinv(swap) << atomic::logdet(swap);
  }
  CASE(flat) {
    const CppAD::vector<Type> flat = atomic::mat2vec(spd), both = atomic::invpd(flat);
    out << both[0] << atomic::vec2mat(both, 3, 3, 1) << vector<Type>(atomic::matinv(flat)) << atomic::logdet(flat)[0];
  }
  CASE(matrix_functions) {
    matrix<Type> indefinite = a + a.transpose();
    for (int i = 0; i < 3; i++) indefinite(i, i) += i == 0 ? -5 : 5;
    out << atomic::sqrtm(spd) << atomic::absm(indefinite);
    out << atomic::convol2d(wave(4, 5, p), b) << tmbutils::kronecker(a, b);
    out << tmbutils::discrLyap(matrix<Type>(a / Type(4))) << tmbutils::matexp<Type, 3>(a)(q(0));
  }
  CASE(expm) out << expm(matrix<Type>(generator(p))) << expm(matrix<Type>(a * p(1)));
  CASE(large_expm) out << expm(matrix<Type>(wave(17, 17, p) / Type(5))).col(0);
  CASE(sparse_exponential) {
    using namespace sparse_matrix_exponential;
    config<Type> scaled;
    scaled.normalize = true;
    out << expm_generator<Type>(generator(p), scaled)(exp(x)) << expm_generator<Type>(generator(p))(x);
    out << expm_series<Type>(tmbutils::asSparseMatrix(wave(4, 4, p)), Type(4))(x);
  }
  CASE(sparse) {
    Eigen::SparseMatrix<Type> s = band(4, p), t = tmbutils::asSparseMatrix(b), built(2, 2);
    const std::vector<Eigen::Triplet<Type>> triplets{{0, 1, p(0)}, {1, 0, p(1)}, {0, 1, q(2)}};
    built.setFromTriplets(triplets.begin(), triplets.end());
    built.coeffRef(1, 1) += q(0);
    out << s * x << s * x.matrix() << built << tmbutils::kronecker(t, built);
    out << tmbutils::invertSparseMatrix(s) << Eigen::SparseMatrix<Type>(t.transpose() * t + q(0) * band(3, p));
    out << tmbutils::asSparseVector(x).sum();
  }
  CASE(fft) {
    for (const int n : {1, 4, 6, 7}) {
      const matrix<Type> parts = wave(n, 2, q);
      vector<std::complex<Type>> z(n);
      for (int i = 0; i < n; i++) z(i) = {parts(i, 0), parts(i, 1)};
      for (const bool inverse : {false, true})
        for (const std::complex<Type>& value : atomic::fft(z, inverse)) out << value.real() << value.imag();
    }
  }
}
