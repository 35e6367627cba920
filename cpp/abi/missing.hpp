#pragma once

#include <cstdint>
#include <cstring>

namespace tmbpy::abi {

// Whether this is an NA from R, which may stand among whole numbers as NA_INTEGER. Python's other missing values
// satisfy R_IsNA too, but differ in a high bit: no template expects those among whole numbers.
inline bool is_missing_in_r(double x) {
  std::uint64_t bits;
  std::memcpy(&bits, &x, sizeof bits);
  return bits == 0x7FF80000000007A2;
}

}  // namespace tmbpy::abi
