// Shares out tasks whose results do not depend on who runs them.
#pragma once

#include <functional>

namespace tmbpy {

// In counted nanoseconds. Less work than this does not repay starting a thread.
inline constexpr double worth_threads = 300'000;

// TMBPY_THREADS, or else the cores that the process may use.
int usable_cores();

// Calls task(0), ..., task(count - 1), and rethrows the failure of the first that fails. It takes the usable cores
// that no other call is using. No thread outlives the call, so the process may fork.
void run_tasks(int count, double nanoseconds, const std::function<void(int)>& task);

}  // namespace tmbpy
