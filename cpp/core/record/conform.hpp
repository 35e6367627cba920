// Checks the user's arrays against what the template asks for, and says what is wrong in the user's names.
#pragma once

#include "abi/model.hpp"
#include "core/error.hpp"
#include "core/record/arguments.hpp"

namespace tmbpy {

std::string describe(const Shape& shape);
std::string describe(double number);
// The subscript of an element, as in "[2, 0]"; empty for a scalar.
std::string subscript(const Shape& shape, std::size_t position);

// The shape in which the macro reads the array.
Shape conform(const abi::Request& request, const std::string& label, const Array& array);
void require_whole_numbers(const std::string& needs, const std::string& label, const Array& array);
// One value for each element of a parameter, from a scalar, a flat vector or an array of the same shape.
std::vector<double> per_element(const std::string& label, const Array& array, const std::string& name,
                                const Shape& shape);

template <class T>
Error missing_input(const std::string& message, const std::string& name, const ByName<T>& given) {
  Error error(Error::Kind::input, message);
  error.missing = name;
  for (const auto& [other, value] : given) error.given.push_back(other);
  return error;
}

inline std::string call(const abi::Request& request) { return std::string(request.macro) + "(" + request.name + ")"; }

}  // namespace tmbpy
