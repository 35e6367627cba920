// Where the checks that the compiler and the standard library put into a template end up, and its attempts to end
// the process.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "runtime/run.hpp"

using tmbpy::model::fail_without_unwinding;

extern "C" void __ubsan_handle_divrem_overflow_abort(void*, void*, void*) {
  fail_without_unwinding("an integer is divided by zero");
}

extern "C" void __ubsan_handle_missing_return(void*) { fail_without_unwinding("a function ends without a return"); }

extern "C" void __ubsan_handle_out_of_bounds_abort(void*, void* index) {
  char message[80];
  std::snprintf(message, sizeof message, "index %d is out of range for a C array",
                static_cast<int>(reinterpret_cast<std::intptr_t>(index)));
  fail_without_unwinding(message);
}

extern "C" void __ubsan_handle_local_out_of_bounds_abort() {
  fail_without_unwinding("a pointer leads outside its C array");
}

#if defined(_LIBCPP_VERSION) && _LIBCPP_VERSION >= 200000
void std::__libcpp_verbose_abort(const char*, ...) noexcept {
  fail_without_unwinding("an index into a standard container is out of range");
}
#elif defined(_GLIBCXX_ASSERTIONS) && defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE >= 12
void std::__glibcxx_assert_fail(const char*, int, const char*, const char* condition) noexcept {
  char message[300];
  std::snprintf(message, sizeof message, "an index into a standard container is out of range (it needs %s)", condition);
  fail_without_unwinding(message);
}
#endif

// The library is linked to prefer its own symbols, so these stand in for the C library's within it alone.
extern "C" void abort() { fail_without_unwinding("the template called abort"); }
extern "C" void exit(int) { fail_without_unwinding("the template called exit"); }

#ifdef __GLIBC__
extern "C" void __assert_fail(const char* condition, const char*, unsigned, const char*) noexcept {
  char message[300];
  std::snprintf(message, sizeof message, "assert(%s) has failed", condition);
  fail_without_unwinding(message);
}
#endif
