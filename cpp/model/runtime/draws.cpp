#include "tmbpy/draws.hpp"

#include <random>

#include "runtime/run.hpp"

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
double rt(double df) { return draw_if<std::student_t_distribution<>>(positive(df), df); }
double rexp(double rate) { return rgamma(1, 1 / rate); }
double runif(double low, double high) {
  return low + (high - low) * draw_if<std::uniform_real_distribution<>>(low <= high);
}

double rgamma(double shape, double scale) {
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

double rpois(double lambda) {
  if (lambda == 0) return 0;
  return draw_if<std::poisson_distribution<std::int64_t>>(lambda > 0 && lambda < largest_count, lambda);
}

double rbinom(double size, double prob) {
  const bool valid = size >= 0 && size < largest_count && size == std::floor(size) && prob >= 0 && prob <= 1;
  return draw_if<std::binomial_distribution<std::int64_t>>(valid, valid ? static_cast<std::int64_t>(size) : 0, prob);
}

double rnbinom(double size, double prob) { return rpois(rgamma(size, (1 - prob) / prob)); }
double rnbinom2(double mu, double var) { return rnbinom(mu * mu / (var - mu), mu / var); }

}  // namespace draw
}  // namespace tmbpy::model
