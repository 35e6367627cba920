// Eigen, set up so that a failed check ends the run with a message where it would have aborted the process.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

// Clang would let several checks share one call, which then belongs to no line of the template.
#if __has_cpp_attribute(clang::nomerge)
#define TMBPY_OWN_LINE [[clang::nomerge]]
#else
#define TMBPY_OWN_LINE
#endif

namespace tmbpy::model {

struct Extent {
  std::ptrdiff_t rows = -1, cols = -1;
};

TMBPY_OWN_LINE [[noreturn]] void fail(const std::string& message);
TMBPY_OWN_LINE [[noreturn]] void fail_index(const char* what, std::ptrdiff_t index, std::ptrdiff_t size);
TMBPY_OWN_LINE [[noreturn]] void fail_range(const char* what, std::ptrdiff_t start, std::ptrdiff_t count,
                                            std::ptrdiff_t size);
TMBPY_OWN_LINE [[noreturn]] void fail_sizes(const char* operation, Extent left, Extent right);
// Returns if the run is already unwinding, since some of Eigen's checks are in destructors.
TMBPY_OWN_LINE void fail_eigen(const char* condition, Extent left, Extent right);

inline void check_index(const char* what, std::ptrdiff_t index, std::ptrdiff_t size) {
  if (static_cast<std::size_t>(index) >= static_cast<std::size_t>(size)) fail_index(what, index, size);
}

inline void check_range(const char* what, std::ptrdiff_t start, std::ptrdiff_t count, std::ptrdiff_t size) {
  if (start < 0 || count < 0 || count > size - start) fail_range(what, start, count, size);
}

struct NoOperand {};

inline Extent extent(NoOperand) { return {}; }

template <class Operand>
Extent extent(const Operand& operand) {
  return {operand.rows(), operand.cols()};
}

}  // namespace tmbpy::model

// Eigen calls the operands of an elementwise operation aLhs and aRhs. Every other check finds these
// stand-ins instead, so one macro can give the two sizes wherever there are any.
namespace Eigen {
inline constexpr tmbpy::model::NoOperand aLhs, aRhs;
}

#define eigen_assert(condition) \
  ((condition) ? void(0)        \
               : ::tmbpy::model::fail_eigen(#condition, ::tmbpy::model::extent(aLhs), ::tmbpy::model::extent(aRhs)))
#ifndef EIGEN_MPL2_ONLY
#define EIGEN_MPL2_ONLY  // the wheel lacks the two headers that are under the LGPL
#endif
#define VERIFY_RAISES_ASSERT  // lets the comma initialiser's destructor throw
#define EIGEN_DONT_VECTORIZE  // the template runs once, so compile time counts for more

// Under NDEBUG, which CppAD needs, Eigen would not look for aliasing as in `m += m.transpose()`.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#include <Eigen/Dense>
#include <Eigen/Sparse>
#pragma pop_macro("NDEBUG")
#include <cassert>
