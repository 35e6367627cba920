// Runs the template, and turns whatever goes wrong in it into a message and a stack trace for the host.
#include "runtime/run.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <exception>
#include <mutex>
#include <string_view>
#include <utility>

#include "runtime/recording.hpp"
#include "tmbpy/objective.hpp"

namespace tmbpy::model {
namespace {

// Not a std::exception, so that a template's own handlers let it pass.
struct Stopped {};

struct Current {
  const abi::Host* host;
  const abi::Run* run;
  bool failed;
  std::jmp_buf escape;
} current;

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

void run_guarded(Taped (*taped)(), double (*plain)()) {
  try {
    if (current.run->task == abi::Task::record) {
      start_recording();
      finish_recording(taped());
    } else {
      seed_draws(current.run->seed);
      plain();
    }
  } catch (const Stopped&) {
  } catch (const std::bad_alloc&) {
    note_failure("the template ran out of memory");
  } catch (const std::exception& error) {
    note_failure(std::string("the template threw an exception: ") + error.what());
  } catch (...) {
    note_failure("the template threw an exception");
  }
}

}  // namespace

const abi::Host& current_host() { return *current.host; }
const abi::Run& current_run() { return *current.run; }

void fail(const std::string& message) {
  note_failure(message);
  throw Stopped();
}

void fail_without_unwinding(const char* message) {
  note_failure(message);
  std::longjmp(current.escape, 1);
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
  if (std::uncaught_exceptions() > 0) return;
  if (left.rows >= 0) fail_sizes("an elementwise operation", left, right);
  fail(explain_eigen(condition));
}

bool run_template(const abi::Host& host, const abi::Run& run, Taped (*taped)(), double (*plain)()) {
  // CppAD's tape and its allocator are global to the library.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  current.host = &host;
  current.run = &run;
  current.failed = false;
  CppAD::ErrorHandler handler([](bool, int, const char*, const char*, const char* message) { fail(message); });
  if (setjmp(current.escape) == 0) run_guarded(taped, plain);
  discard_recording();
  return !current.failed;
}

}  // namespace tmbpy::model

void Rf_error(const char* format, ...) {
  char message[1000];
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  tmbpy::model::fail(message);
}
