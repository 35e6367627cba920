#include "tmbpy/draws.hpp"

#include <random>

#include "runtime/run.hpp"
#include "tmbpy/special.hpp"

namespace tmbpy::model {
namespace {

std::mt19937_64 engine;

// The standard distributions may hang on parameters outside their domain, so each is tested first.
template <class Distribution, class... Parameters>
double draw_if(bool valid, Parameters... parameters) {
  if (current_run().task == abi::Task::record) fail("random draws belong inside a SIMULATE block");
  return valid ? static_cast<double>(Distribution(parameters...)(engine)) : NAN;
}

bool positive(double x) { return x > 0 && std::isfinite(x); }
constexpr double largest_count = 0x1p53;

}  // namespace

void seed_draws(std::uint64_t seed) {
  std::seed_seq words{seed & 0xffffffff, seed >> 32};
  engine.seed(words);
}

namespace draw {

double rnorm(double mean, double sd) { return mean + sd * draw_if<std::normal_distribution<>>(sd >= 0); }
double rt(double df) { return df == INFINITY ? rnorm(0, 1) : draw_if<std::student_t_distribution<>>(positive(df), df); }
double rlogis(double location, double scale) {
  return scale >= 0 ? location + scale * formula::logit(unif_rand()) : NAN;
}
double rexp(double rate) { return rate > 0 ? exp_rand() / rate : NAN; }
double rweibull(double shape, double scale) {
  return shape > 0 && scale >= 0 ? scale * std::pow(exp_rand(), 1 / shape) : NAN;
}
double runif(double low, double high) {
  return low + (high - low) * draw_if<std::uniform_real_distribution<>>(low <= high);
}

double rgamma(double shape, double scale) {
  if (shape == 0 && scale >= 0) return 0;
  return scale * draw_if<std::gamma_distribution<>>(positive(shape) && scale >= 0, shape);
}

double rbeta(double shape1, double shape2) {
  // On the log scale, since gamma draws of a small shape underflow.
  const auto log_gamma = [](double shape) {
    return shape > 0 ? std::log(rgamma(shape + 1, 1)) + std::log1p(-runif(0, 1)) / shape : NAN;
  };
  const double first = log_gamma(shape1);
  return 1 / (1 + std::exp(log_gamma(shape2) - first));
}

double rf(double df1, double df2) {
  const auto mean_square = [](double df) { return df == INFINITY ? 1 : df > 0 ? rgamma(df / 2, 2 / df) : NAN; };
  const double numerator = mean_square(df1);
  return numerator / mean_square(df2);
}

// A Poisson number of gamma claims.
double rtweedie(double mu, double phi, double p) {
  if (!(p > 1 && p < 2 && phi > 0 && mu >= 0)) return NAN;
  const double claims = rpois(std::pow(mu, 2 - p) / (phi * (2 - p)));
  return rgamma(claims * (2 - p) / (p - 1), phi * (p - 1) * std::pow(mu, p - 1));
}

double rpois(double lambda) {
  if (lambda == 0) return 0;
  return draw_if<std::poisson_distribution<std::int64_t>>(lambda > 0 && lambda < largest_count, lambda);
}

double rbinom(double size, double prob) {
  const bool valid = size >= 0 && size < largest_count && size == std::floor(size) && prob >= 0 && prob <= 1;
  return draw_if<std::binomial_distribution<std::int64_t>>(valid, valid ? static_cast<std::int64_t>(size) : 0, prob);
}

double rnbinom(double size, double prob) { return rpois(rgamma(size, (1 - prob) / prob)); }
double rnbinom2(double mu, double var) {
  if (var == mu) return rpois(mu);
  return mu >= 0 ? rpois(rgamma(mu * mu / (var - mu), mu > 0 ? (var - mu) / mu : 0)) : NAN;
}

// By rejection. The log probabilities are concave, so a flat top with geometric sides lies above them.
double conway_maxwell_poisson(double log_lambda, double nu) {
  if (log_lambda == -INFINITY && positive(nu)) return 0;
  const double mode = std::floor(std::exp(log_lambda / nu));
  if (!positive(nu) || !(mode < largest_count / 4)) return NAN;
  const auto log_height = [&](double k) { return (k - mode) * log_lambda - nu * log_gamma_ratio(mode + 1, k - mode); };
  double reach = 1;
  while (reach < largest_count && log_height(mode + reach) > -0.5) reach *= 2;
  if (reach >= largest_count) return NAN;

  // The top lies strictly between `low` and `high`. Each side follows the chord from the mode through its start.
  const double low = std::max(mode - reach - 1, -1.0), high = mode + reach, top = high - low - 1;
  const double low_height = low < 0 ? -INFINITY : log_height(low), low_rate = -low_height / (mode - low);
  const double high_height = log_height(high), high_rate = -high_height / reach;
  const double low_side = std::exp(low_height) / -std::expm1(-low_rate);
  const double high_side = std::exp(high_height) / -std::expm1(-high_rate);
  for (int attempt = 0; attempt < 10000; attempt++) {
    const double place = unif_rand() * (top + low_side + high_side);
    double k = low + 1 + std::floor(place), envelope = 0;
    if (place >= top) {
      const bool below = place < top + low_side;
      const double rate = below ? low_rate : high_rate, steps = std::floor(exp_rand() / rate);
      k = below ? low - steps : high + steps;
      envelope = (below ? low_height : high_height) - rate * steps;
    }
    if (k >= 0 && envelope - exp_rand() < log_height(k)) return k;
  }
  return NAN;
}

double rcompois(double mode, double nu) { return conway_maxwell_poisson(nu * std::log(mode), nu); }
double rcompois2(double mean, double nu) {
  return conway_maxwell_poisson(formula::compois_calc_loglambda(std::log(mean), nu), nu);
}

}  // namespace draw
}  // namespace tmbpy::model

// Never 0 or 1, as in R.
double unif_rand() {
  using Bits = std::uniform_int_distribution<std::uint64_t>;
  return (tmbpy::model::draw_if<Bits>(true, std::uint64_t{0}, (std::uint64_t{1} << 52) - 1) + 0.5) * 0x1p-52;
}

double norm_rand() { return tmbpy::model::draw::rnorm(0, 1); }
double exp_rand() { return -std::log(unif_rand()); }
