"""Distributions and special functions from their definitions, in mpmath."""

import functools
import itertools
import math

import mpmath as mp
from scipy import special

DIGITS = 90


def derivatives(function, point, active):
    """All up to the third, keyed by the positions differentiated in, from central differences."""
    with mp.workdps(DIGITS):
        steps = [mp.mpf(2) ** -50 * (abs(x) or 1) for x in point]

        @functools.cache
        def at(moves):
            return function(*(x + move * step for x, move, step in zip(point, moves, steps, strict=True)))

        def difference(positions):
            total = 0
            for signs in itertools.product((1, -1), repeat=len(positions)):
                net = [sum(sign for j, sign in zip(positions, signs, strict=True) if j == i) for i in range(len(point))]
                total += math.prod(signs) * at(tuple(net))
            return float(total / mp.fprod(2 * steps[i] for i in positions))

        orders = (itertools.combinations_with_replacement(active, order) for order in range(4))
        return {positions: difference(positions) for positions in itertools.chain(*orders)}


def newton(residual, slope, x):
    """From a start that is right to a few digits."""
    x = mp.mpf(x)
    for _ in range(30):
        step = residual(x) / slope(x)
        x -= step
        if abs(step) <= abs(x) * mp.mpf(10) ** (-DIGITS // 2 - 3):
            return x
    raise ArithmeticError


def dgamma(x, shape, scale=1):
    return (shape - 1) * mp.log(x) - x / scale - mp.loggamma(shape) - shape * mp.log(scale)


def pgamma(x, shape):
    return mp.exp(dgamma(x, shape + 1)) * mp.hyp1f1(1, shape + 1, x, maxterms=10**6)


def qgamma(p, shape):
    start = special.gammaincinv(float(shape), float(p))
    return newton(lambda x: pgamma(x, shape) - p, lambda x: mp.exp(dgamma(x, shape)), start)


def lbeta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def dbeta(x, a, b):
    return (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - lbeta(a, b)


def pbeta(x, a, b):
    if x > 0.7 and x > a / (a + b):
        return 1 - pbeta(1 - x, b, a)
    return mp.exp(dbeta(x, a, b)) * x * (1 - x) / a * mp.hyper([a + b, 1], [a + 1], x, maxterms=10**6)


def qbeta(p, a, b):
    start = special.betaincinv(float(a), float(b), float(p))
    return newton(lambda x: pbeta(x, a, b) - p, lambda x: mp.exp(dbeta(x, a, b)), start)


def qnorm_of_log(log_p):
    start = special.ndtri_exp(float(log_p))
    return newton(lambda x: mp.log(mp.ncdf(x)) - log_p, lambda x: mp.npdf(x) / mp.ncdf(x), start)


def matern(x, nu):
    return 2 * (x / 2) ** nu * mp.besselk(nu, x) / mp.gamma(nu)


def terms(log_term, first, peak):
    """The counts and terms that matter in a sum with one peak."""
    peak = max(first, int(peak))
    found = {peak: log_term(peak)}
    for counts in itertools.count(peak + 1), range(peak - 1, first - 1, -1):
        for j in counts:
            found[j] = log_term(j)
            if found[j] < found[peak] - 90 and abs(j - peak) > 4:
                break
    return {j: mp.exp(value) for j, value in found.items()}


@functools.cache
def log_factorial(j):
    with mp.workdps(DIGITS):
        return mp.loggamma(j + 1)


def dpois(x, mean):
    return x * mp.log(mean) - mean - mp.loggamma(x + 1)


def dtweedie(y, mu, phi, p):
    """A Poisson number of gamma claims."""
    claims, shape, scale = mu ** (2 - p) / (phi * (2 - p)), (2 - p) / (p - 1), phi * (p - 1) * mu ** (p - 1)
    if y == 0:
        return -claims
    mixture = terms(lambda j: dpois(j, claims) + dgamma(y, j * shape, scale), 1, y ** (2 - p) / (phi * (2 - p)))
    return mp.log(mp.fsum(mixture.values()))


def compois_terms(theta, nu):
    return terms(lambda j: j * theta - nu * log_factorial(j), 0, mp.exp(theta / nu))


def combinom_terms(theta, nu, size):
    return {j: mp.exp(j * theta) * mp.mpf(math.comb(int(size), j)) ** nu for j in range(int(size) + 1)}


def log_total(weights):
    return mp.log(mp.fsum(weights.values()))


def theta_of_mean(weights_at, mean, start):
    @functools.cache
    def moments(theta):
        weights = weights_at(theta)
        total, first, second = (mp.fsum(w * j**k for j, w in weights.items()) for k in range(3))
        return first / total, second / first - first / total

    return newton(lambda theta: mp.log(moments(theta)[0] / mean), lambda theta: moments(theta)[1], start)


def log_choose(n, k):
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


def invlogit(x):
    return 1 / (1 + mp.exp(-x))


def dbinom(k, size, prob):
    return log_choose(size, k) + k * mp.log(prob) + (size - k) * mp.log1p(-prob)


def dnbinom(x, size, prob):
    return log_choose(x + size - 1, x) + size * mp.log(prob) + x * mp.log1p(-prob)


def dnbinom2(x, mean, variance):
    return dnbinom(x, mean**2 / (variance - mean), mean / variance)


def zero_inflated(log_density):
    return lambda x, *rest: mp.log((x == 0) * rest[-1] + (1 - rest[-1]) * mp.exp(log_density(x, *rest[:-1])))


def dcompois(x, theta, nu):
    return x * theta - nu * mp.loggamma(x + 1) - log_total(compois_terms(theta, nu))


def dcompois2(x, mean, nu):
    start = nu * mp.log(mean + 0.5 - 0.5 / nu) if mean * nu > 1 else mp.log(mean / (1 + mean))
    return dcompois(x, theta_of_mean(lambda theta: compois_terms(theta, nu), mean, start), nu)


def dcombinom(y, size, theta, nu):
    return y * theta + nu * log_choose(size, y) - log_total(combinom_terms(theta, nu, size))


def dcombinom2(y, size, mean, nu):
    start = nu * mp.log(mean / (size - mean))
    return dcombinom(y, size, theta_of_mean(lambda theta: combinom_terms(theta, nu, size), mean, start), nu)


def shash_score(x, mu, sigma, nu, tau):
    return mp.sinh(tau * mp.asinh((x - mu) / sigma) - nu)


def dshash(x, mu, sigma, nu, tau):
    score = shash_score(x, mu, sigma, nu, tau)
    return mp.log(mp.npdf(score) * tau * mp.hypot(1, score) / mp.hypot(sigma, x - mu))


def shash_of_score(z, mu, sigma, nu, tau):
    return mu + sigma * mp.sinh((mp.asinh(z) + nu) / tau)


def pnorm_approx(x):
    z = x / mp.sqrt(2)
    return (1 + mp.tanh((993 * z + 89 * z**3) / 880)) / 2


def qnorm_approx(p):
    return mp.findroot(lambda x: mp.log(pnorm_approx(x) / p), special.ndtri(float(p)))
