// Each way in which the core runs on several threads. These give the thread sanitiser its work.
#include "core/run/threads.hpp"

#include <cstdlib>
#include <ctime>
#include <future>
#include <latch>
#include <numbers>
#include <random>

#include "core/objective/laplace.hpp"
#include "core/sample/chain.hpp"
#include "core/sample/joint_whitening.hpp"
#include "harness.hpp"

namespace {

using namespace tmbpy;
using Values = std::vector<double>;

constexpr int site_count = 8;
constexpr double much_work = 1e4 * worth_threads;

void allow_threads(int count) { setenv("TMBPY_THREADS", std::to_string(count).c_str(), 1); }

// The data of template/counts.cpp.
struct Counts {
  Counts(int observations, int distances) {
    std::mt19937 rng(1);
    for (int i = 0; i < observations; i++) {
      count.push_back(std::uniform_real_distribution(0.0, 2.0)(rng));  // a 0 or a 1 would get its own kernel
      x.push_back(std::normal_distribution(0.0, 0.3)(rng));
      site.push_back(i < site_count ? i : rng() % site_count);
    }
    for (int i = 0; i < distances; i++) distance.push_back(std::uniform_real_distribution(0.5, 3.0)(rng));
  }

  std::shared_ptr<const Problem> problem() const {
    Arguments arguments;
    for (const auto& [name, values] :
         ByName<Values>{{"count", count}, {"x", x}, {"site", site}, {"distance", distance}})
      arguments.data[name].array = {values, {std::ssize(values)}};
    return std::make_shared<Problem>(Library(TMBPY_TEST_TEMPLATE), std::move(arguments));
  }

  // The slope is positive, and comes first.
  Vector gradient(const Vector& point) const {
    Vector result = point;
    result[0] *= 4;
    for (std::size_t i = 0; i < count.size(); i++) {
      const int effect = 1 + static_cast<int>(site[i]);
      const double eta = point[0] * x[i] + point[effect];
      double pull = std::exp(eta) - count[i];
      for (int k = 1; k <= 4; k++) pull += 0.01 * k * std::cos(k * eta);
      result[0] += pull * x[i];
      result[effect] += pull;
    }
    for (const double d : distance) {
      const double z = d * std::exp(point[0]);
      result[0] -= (z + 0.5) * std::sqrt(std::numbers::pi / (2 * z)) * std::exp(-z);
    }
    return result;
  }

  Values count, x, site, distance;
};

const Test shares("tasks run at the same time, and each once", [] {
  allow_threads(4);
  std::latch together(4);
  std::vector<int> runs(1000);
  run_tasks(1000, much_work, [&](int k) {
    if (k < 4) together.arrive_and_wait();
    run_tasks(2, much_work, [](int) {});
    runs[k]++;
  });
  expect(runs == std::vector(1000, 1), "each task has run once");
});

const Test fails("the first task's failure is the one that is thrown", [] {
  allow_threads(4);
  int thrown = -1;
  try {
    run_tasks(100, much_work, [](int k) {
      if (k % 10 == 7) throw k;
    });
  } catch (int k) {
    thrown = k;
  }
  expect(thrown == 7, "task 7 fails first");
});

double seconds(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// The process's clock is read inside the thread's, so it runs ahead only if another thread works.
bool uses_helpers(const std::function<void()>& work) {
  const double own_start = seconds(CLOCK_THREAD_CPUTIME_ID), start = seconds(CLOCK_PROCESS_CPUTIME_ID);
  work();
  const double all = seconds(CLOCK_PROCESS_CPUTIME_ID) - start;
  return all > seconds(CLOCK_THREAD_CPUTIME_ID) - own_start + 1e-6;
}

void check_on_threads(const Counts& counts) {
  const Joint joint(counts.problem());
  const Vector point = Vector::LinSpaced(joint.size(), 0.1, -0.2), expected = counts.gradient(point);
  const auto gradient = [&](int threads) {
    allow_threads(threads);
    Vector result(joint.size());
    const bool helped = uses_helpers([&] { joint.clone()->value_and_gradient(point, result); });
    expect(helped || threads == 1, "the model is too small for threads");
    return result;
  };
  const Vector alone = gradient(1);
  for (int k = 0; k < joint.size(); k++) expect_near(alone[k], expected[k], 1e-10 * expected.norm(), "gradient");
  expect(gradient(4) == alone, "four threads give the same bits");
}

const Test chunks("a wide step is right, and the same on any number of threads",
                  [] { check_on_threads({100'003, 0}); });
const Test calls("many calls are right, and the same on any number of threads", [] { check_on_threads({10, 3000}); });

// The slope's posterior covers 0, so the chains record the other branch as they run.
std::vector<std::unique_ptr<Chain>> make_chains(int draws) {
  const auto problem = Counts(40, 2).problem();
  Joint joint(problem);
  Laplace marginal(problem);
  marginal.anchor_at(Vector::Zero(joint.size()), true);
  const FixedMap fixed_map(Vector::Zero(1), Matrix::Constant(1, 1, 0.4), *marginal.clone());
  const ChainOptions options{.warmup = 40, .draws = draws, .trusts_whitening = true};
  std::vector<std::unique_ptr<Chain>> chains;
  for (const std::uint32_t seed : {1, 2}) {
    const auto add = [&](const Objective& objective, const Whitening& whitening) {
      chains.push_back(
          std::make_unique<Chain>(objective, whitening, Vector::Zero(objective.size()), options, std::vector{seed}));
    };
    add(marginal, Whitening(fixed_map));
    for (const Whitening& whitening : joint_whitenings(fixed_map, marginal, joint)) add(joint, whitening);
  }
  return chains;
}

Values slopes_of(Chain& chain) {
  Values slopes;
  while (!chain.finished())
    for (const Draw& draw : chain.advance(0.01)) slopes.push_back(draw.point[0]);
  return slopes;
}

std::vector<std::future<Values>> start_all(const std::vector<std::unique_ptr<Chain>>& chains) {
  std::vector<std::future<Values>> running;
  for (const auto& chain : chains) running.push_back(std::async(std::launch::async, slopes_of, std::ref(*chain)));
  return running;
}

const Test samples("chains that run at once draw what they draw alone", [] {
  const auto together = make_chains(60), alone = make_chains(60);
  auto running = start_all(together);
  for (std::size_t k = 0; k < alone.size(); k++) {
    const Values slopes = slopes_of(*alone[k]);
    expect(std::ranges::min(slopes) < 0 && std::ranges::max(slopes) > 0, "a chain visits both branches");
    expect(running[k].get() == slopes, "chain " + std::to_string(k) + " has the same draws");
  }
});

const Test stops("another thread can stop a chain", [] {
  constexpr int endless = 1'000'000'000;
  const auto chains = make_chains(endless);
  auto running = start_all(chains);
  running[0].wait_for(std::chrono::milliseconds(50));
  for (const auto& chain : chains) chain->stop();
  for (auto& slopes : running) expect(std::ssize(slopes.get()) < endless, "the chain ends early");
});

}  // namespace
