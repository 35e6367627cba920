#include "core/run/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <system_error>
#include <thread>
#include <vector>

namespace tmbpy {
namespace {

std::atomic<int> working;

}  // namespace

int usable_cores() {
  if (const char* limit = std::getenv("TMBPY_THREADS"); limit && std::atoi(limit) > 0) return std::atoi(limit);
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

void run_tasks(int count, double nanoseconds, const std::function<void(int)>& task) {
  // Threads start one after another, so the best number grows with the root of the work.
  const int useful = std::min(count, static_cast<int>(2 * std::sqrt(nanoseconds / worth_threads)));
  const int share = std::max(1, std::min(useful, usable_cores() - working));
  std::atomic<int> next = 0;
  std::vector<std::exception_ptr> failures(count);
  const auto work = [&] {
    for (int k; (k = next++) < count;) {
      try {
        task(k);
      } catch (...) {
        failures[k] = std::current_exception();
      }
    }
  };

  std::vector<std::thread> helpers;
  helpers.reserve(share);
  working += share;
  try {
    while (std::ssize(helpers) < share - 1) helpers.emplace_back(work);
  } catch (const std::system_error&) {  // the threads that did start will do it all
  }
  work();
  for (std::thread& helper : helpers) helper.join();
  working -= share;
  for (const std::exception_ptr& failure : failures)
    if (failure) std::rethrow_exception(failure);
}

}  // namespace tmbpy
