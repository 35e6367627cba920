// The template's parameters, and which of their elements are free. Free elements are the tape's inputs.
#pragma once

#include "abi/model.hpp"
#include "core/record/arguments.hpp"

namespace tmbpy {

struct ParameterBlock {
  std::string name;
  Shape shape;
  std::vector<double> values;  // as given; those of fixed elements stay in force
  std::vector<int> inputs;     // by element; -1 where `map` fixes it
  int first_input = 0, input_count = 0;
  int declared_rank = 0;
  bool random = false;     // a part of the inner problem
  bool updatable = false;  // data, and no parameter
};

struct Layout {
  // Resolves the start values, `map` and the bounds of a parameter, when the template first declares it.
  const ParameterBlock& declare(const abi::Request& request, const Arguments& arguments);
  const ParameterBlock* find(const std::string& name) const;

  std::vector<int> inputs(bool random) const;
  std::vector<int> parameter_inputs() const;  // of both kinds
  // Such as "u[3]", for the first element that has this input.
  std::string input_name(int input) const;

  std::vector<ParameterBlock> blocks;
  // By input, on the template's own scale.
  std::vector<double> start, lower, upper;
};

}  // namespace tmbpy
