#include "core/record/conform.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>

#include "abi/missing.hpp"

namespace tmbpy {
namespace {

std::string joined(const Shape& numbers) {
  std::string text;
  for (const auto number : numbers) text += (text.empty() ? "" : ", ") + std::to_string(number);
  return text;
}

}  // namespace

std::string describe(const Shape& shape) {
  if (shape.empty()) return "is a scalar";
  return shape.size() == 1 ? "has length " + joined(shape) : "has shape (" + joined(shape) + ")";
}

std::string describe(double number) {
  if (std::isnan(number)) return "nan";
  char text[32];
  std::snprintf(text, sizeof text, "%.15g", number);
  if (std::strtod(text, nullptr) != number) std::snprintf(text, sizeof text, "%.17g", number);
  return text;
}

std::string subscript(const Shape& shape, std::size_t position) {
  Shape indices;
  for (const auto extent : shape) {
    indices.push_back(static_cast<std::int64_t>(position % extent));
    position /= extent;
  }
  return shape.empty() ? "" : "[" + joined(indices) + "]";
}

Shape conform(const abi::Request& request, const std::string& label, const Array& array) {
  const auto long_axes = std::ranges::count_if(array.shape, [](auto extent) { return extent != 1; });
  if (request.rank == 0 && long_axes == 0) return {};
  if (request.rank == 1 && long_axes <= 1) return {static_cast<std::int64_t>(array.values.size())};
  // As in TMB, a vector may be given as an array, which is read by columns.
  if (request.rank == 1 || (request.rank == 2 && array.shape.size() == 2)) return array.shape;
  if (request.rank == abi::any_rank) return array.shape.empty() ? Shape{1} : array.shape;
  const char* wanted[] = {"one number", "a vector", "a matrix"};
  throw Error(Error::Kind::input,
              call(request) + " needs " + wanted[request.rank] + ", but " + label + " " + describe(array.shape));
}

void require_whole_numbers(const std::string& needs, const std::string& label, const Array& array) {
  const auto bad = std::ranges::find_if(array.values, [](double x) {
    if (abi::is_missing_in_r(x)) return false;
    return !(x >= std::numeric_limits<int>::min() && x <= std::numeric_limits<int>::max()) || x != static_cast<int>(x);
  });
  if (bad == array.values.end()) return;
  const bool too_big = std::isfinite(*bad) && *bad == std::trunc(*bad);
  throw Error(Error::Kind::input,
              needs + " needs whole numbers" + (too_big ? " below 2^31" : "") + ", but " + label +
                  subscript(array.shape, bad - array.values.begin()) + " is " + describe(*bad) +
                  (std::isnan(*bad) ? "; if the template tests for R's integer NA, pass tmbpy.NA_INTEGER there" : ""));
}

std::vector<double> per_element(const std::string& label, const Array& array, const std::string& name,
                                const Shape& shape) {
  const std::size_t count = element_count(shape);
  if (array.shape.empty()) return std::vector<double>(count, array.values[0]);
  if (array.shape == shape || (array.shape.size() == 1 && array.values.size() == count)) return array.values;
  throw Error(Error::Kind::input,
              label + " " + describe(array.shape) + ", but the parameter " + name + " " + describe(shape));
}

}  // namespace tmbpy
