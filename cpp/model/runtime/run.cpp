// Runs the template, and turns whatever goes wrong in it into a message and a stack trace for the host.
#include "runtime/run.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <string_view>
#include <utility>

#include "runtime/recording.hpp"
#include "tmbpy/calls.hpp"
#include "tmbpy/objective.hpp"

namespace tmbpy::model {
namespace {

// Not a std::exception, so that a template's own handlers let it pass.
struct Stopped {};

struct Current {
  const abi::Host* host;
  const abi::Run* run;
  bool failed;
  int exceptions_before;  // an escape can leave one in flight for good
} current;
thread_local std::jmp_buf* escape;  // null outside a run

const abi::Services* known_services;
thread_local std::string callback_failure;
// CppAD's tape and its allocator are global to the library. A run can lead to a callback on its own thread.
std::recursive_mutex one_at_a_time;

struct Trace {
  static constexpr int capacity = 64;
  std::uint64_t frames[capacity];
  int count = 0;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* destination) {
  auto& trace = *static_cast<Trace*>(destination);
  const std::uintptr_t call = _Unwind_GetIP(context) - 1;
  Dl_info own, frame;
  if (dladdr(&current, &own) && dladdr(reinterpret_cast<void*>(call), &frame) && frame.dli_fbase == own.dli_fbase)
    trace.frames[trace.count++] = call - reinterpret_cast<std::uintptr_t>(own.dli_fbase);
  return trace.count < Trace::capacity ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// The first failure counts, even if the template catches it and goes on.
void note_failure(const std::string& message) {
  if (std::exchange(current.failed, true)) return;
  if (!current.host) {
    callback_failure = "in an atomic function: " + message + " (a result of NaN would only reject the point)";
    return;
  }
  Trace trace;
  _Unwind_Backtrace(add_frame, &trace);
  current.host->failure(current.host->self, message.c_str(), trace.frames, trace.count);
}

std::string describe(Extent extent) {
  return extent.cols == 1 ? "length " + std::to_string(extent.rows)
                          : std::to_string(extent.rows) + " x " + std::to_string(extent.cols);
}

// Eigen explains most checks with a string inside the condition.
std::string explain_eigen(std::string_view condition) {
  const auto open = condition.find('"'), close = condition.find('"', open + 1);
  if (close != condition.npos) return std::string(condition.substr(open + 1, close - open - 1));
  const bool sizes = condition.find(".rows() ==") != condition.npos || condition.find("size()==") != condition.npos;
  return (sizes ? "the sizes do not match" : "an index or a size is out of range") +
         (" (Eigen needs " + std::string(condition) + ")");
}

template <class Body>
void catch_failures(const Body& body) {
  try {
    body();
  } catch (const Stopped&) {
  } catch (const std::bad_alloc&) {
    note_failure("the template ran out of memory");
  } catch (const std::exception& error) {
    note_failure(std::string("the template threw an exception: ") + error.what());
  } catch (...) {
    note_failure("the template threw an exception");
  }
}

// The handler may be the whole process's, so it hands on what happens outside a run.
const std::terminate_handler earlier_handler = std::set_terminate([] {
  if (escape)
    fail_without_unwinding("the template threw from a destructor or a noexcept function, or called terminate");
  earlier_handler();
});

template <class Body>
bool run_guarded(const abi::Host* host, const abi::Run& run, const Body& body) {
  std::jmp_buf here;
  std::jmp_buf* const outer_escape = std::exchange(escape, &here);
  const Current outer = std::exchange(current, {host, &run, false, std::uncaught_exceptions()});
  if (setjmp(here) == 0) catch_failures(body);
  escape = outer_escape;
  return !std::exchange(current, outer).failed;
}

}  // namespace

const abi::Host& current_host() {
  if (!current.host) fail("an atomic function cannot read data or make reports");
  return *current.host;
}

const abi::Services& services() { return *known_services; }
const abi::Run& current_run() { return *current.run; }

void fail(const std::string& message) {
  note_failure(message);
  throw Stopped();
}

void fail_without_unwinding(const char* message) {
  if (!escape) {  // in a static initialiser, or on a thread of the template's own
    std::raise(SIGABRT);
    std::_Exit(EXIT_FAILURE);
  }
  note_failure(message);
  std::longjmp(*escape, 1);
}

void require(bool accepted) {
  if (!accepted) fail("");
}

void fail_index(const char* what, std::ptrdiff_t index, std::ptrdiff_t size) {
  fail(std::string(what) + " " + std::to_string(index) + " is out of range for size " + std::to_string(size) +
       (index == size ? " (indices start at 0)" : ""));
}

void fail_range(const char* what, std::ptrdiff_t start, std::ptrdiff_t count, std::ptrdiff_t size) {
  fail(std::string("a ") + what + " of length " + std::to_string(count) + " from index " + std::to_string(start) +
       " is out of range for size " + std::to_string(size));
}

void fail_sizes(const char* operation, Extent left, Extent right) {
  fail(std::string("the sizes do not match in ") + operation + ": " + describe(left) + " and " + describe(right));
}

void fail_eigen(const char* condition, Extent left, Extent right) {
  if (std::uncaught_exceptions() > current.exceptions_before) return;
  if (left.rows >= 0) fail_sizes("an elementwise operation", left, right);
  fail(explain_eigen(condition));
}

bool run_template(const abi::Host& host, const abi::Run& run, Taped (*taped)(), double (*plain)()) {
  const std::lock_guard lock(one_at_a_time);
  known_services = host.services;
  CppAD::ErrorHandler handler([](bool, int, const char*, const char*, const char* message) { fail(message); });
  const bool succeeded = run_guarded(&host, run, [&] {
    if (run.task == abi::Task::record) {
      start_recording();
      finish_recording(taped());
    } else {
      seed_draws(run.seed);
      plain();
    }
  });
  discard_recording();
  release_objects();
  return succeeded;
}

const char* run_callback(void (*body)(void*), void* state) {
  const std::lock_guard lock(one_at_a_time);
  return run_guarded(nullptr, {abi::Task::record, 0, -1}, [&] { body(state); }) ? nullptr : callback_failure.c_str();
}

namespace {

std::string formatted(const char* format, std::va_list arguments) {
  char message[1000];
  std::vsnprintf(message, sizeof message, format, arguments);
  return message;
}

void warn(const std::string& message) {
  if (current.host) require(current.host->warning(current.host->self, message.c_str()));
}

}  // namespace
}  // namespace tmbpy::model

#define TMBPY_PRINTS(name, destination)                                     \
  void name(const char* format, ...) {                                      \
    std::va_list arguments;                                                 \
    va_start(arguments, format);                                            \
    const std::string message = tmbpy::model::formatted(format, arguments); \
    va_end(arguments);                                                      \
    destination;                                                            \
  }
TMBPY_PRINTS(Rf_error, tmbpy::model::fail(message))
TMBPY_PRINTS(Rf_warning, tmbpy::model::warn(message))
TMBPY_PRINTS(Rprintf, std::cout << message << std::flush)
TMBPY_PRINTS(REprintf, std::cerr << message)
