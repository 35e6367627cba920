// The little that the C++ tests need of a framework.
#pragma once

#include <cmath>
#include <functional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

struct Test {
  Test(const char* title, std::function<void()> steps) : name(title), body(std::move(steps)) { all().push_back(this); }

  static std::vector<const Test*>& all() {
    static std::vector<const Test*> tests;
    return tests;
  }

  const char* name;
  std::function<void()> body;
};

inline void expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

// Infinities and NaNs must match exactly.
inline void expect_near(double actual, double expected, double tolerance, const std::string& what) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return;
  if (std::isfinite(expected) && std::abs(actual - expected) <= tolerance) return;
  std::ostringstream message;
  message.precision(17);
  message << what << ": " << actual << " instead of " << expected;
  throw std::runtime_error(message.str());
}
