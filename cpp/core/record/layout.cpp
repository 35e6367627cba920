#include "core/record/layout.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/record/conform.hpp"

namespace tmbpy {
namespace {

void find_values(ParameterBlock& block, const abi::Request& request, const Arguments& arguments) {
  const auto given = arguments.parameters.find(block.name);
  const abi::Array* own = request.fallback;
  if (given == arguments.parameters.end() && !own)
    throw missing_input(
        call(request) + " needs start values, which give its size, but there is no " + label("parameters", block.name),
        block.name, arguments.parameters);
  if (given == arguments.parameters.end() || (own && given->second.shape.empty())) {
    block.shape.assign(own->shape, own->shape + own->rank);
    block.values.assign(own->values, own->values + element_count(block.shape));
    if (given != arguments.parameters.end()) std::ranges::fill(block.values, given->second.values[0]);
  } else {
    block.shape = conform(request, label("parameters", block.name), given->second);
    block.values = given->second.values;
  }
}

// As in TMB, the free values follow the order of their codes.
void number_inputs(ParameterBlock& block, const Arguments& arguments) {
  block.inputs.resize(block.values.size());
  const auto map = arguments.map.find(block.name);
  if (map == arguments.map.end()) {
    std::iota(block.inputs.begin(), block.inputs.end(), block.first_input);
    block.input_count = static_cast<int>(block.inputs.size());
    return;
  }
  require_whole_numbers("map", label("map", block.name), map->second);
  const std::vector<double> codes = per_element(label("map", block.name), map->second, block.name, block.shape);
  std::vector<double> levels = codes;
  std::erase_if(levels, [](double code) { return code < 0; });
  std::ranges::sort(levels);
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  block.input_count = static_cast<int>(levels.size());
  for (std::size_t i = 0; i < codes.size(); i++)
    block.inputs[i] = codes[i] < 0 ? -1
                                   : block.first_input +
                                         static_cast<int>(std::ranges::lower_bound(levels, codes[i]) - levels.begin());
}

std::vector<double> find_bound(const ParameterBlock& block, const ByName<Array>& bounds, double open) {
  const auto given = bounds.find(block.name);
  return per_element(label("bounds", block.name), given == bounds.end() ? Array{{open}, {}} : given->second, block.name,
                     block.shape);
}

}  // namespace

const ParameterBlock& Layout::declare(const abi::Request& request, const Arguments& arguments) {
  ParameterBlock block;
  block.name = request.name;
  block.first_input = static_cast<int>(start.size());
  block.random = (arguments.random && arguments.random->contains(block.name)) ||
                 arguments.integrated.contains(block.name) || arguments.profiled.contains(block.name);
  block.declared_rank = request.rank;
  block.updatable = arguments.updatable.contains(block.name);
  find_values(block, request, arguments);
  number_inputs(block, arguments);

  // Elements that share an input start at their mean, within all of their bounds.
  const std::vector<double> low = find_bound(block, arguments.lower, -INFINITY),
                            high = find_bound(block, arguments.upper, INFINITY);
  const int end = block.first_input + block.input_count;
  start.resize(end, 0);
  lower.resize(end, -INFINITY);
  upper.resize(end, INFINITY);
  std::vector<int> sharing(block.input_count);
  for (std::size_t i = 0; i < block.values.size(); i++) {
    const int input = block.inputs[i];
    if (input < 0) continue;
    const auto element = [&] { return block.name + subscript(block.shape, i); };
    if (!std::isfinite(block.values[i]) && !block.updatable)
      throw Error(Error::Kind::input, "the start value of " + element() + " is " + describe(block.values[i]));
    start[input] += (block.values[i] - start[input]) / ++sharing[input - block.first_input];
    lower[input] = std::max(low[i], lower[input]);
    upper[input] = std::min(high[i], upper[input]);
    if (!(lower[input] < upper[input]))
      throw Error(Error::Kind::input, "the bounds of " + element() + " are " + describe(lower[input]) + " and " +
                                          describe(upper[input]) +
                                          ", but the lower must be below the upper; `map` fixes a parameter");
  }
  return blocks.emplace_back(std::move(block));
}

const ParameterBlock* Layout::find(const std::string& name) const {
  const auto block = std::ranges::find(blocks, name, &ParameterBlock::name);
  return block == blocks.end() ? nullptr : &*block;
}

std::vector<int> Layout::inputs(bool random) const {
  std::vector<int> chosen;
  for (const ParameterBlock& block : blocks)
    for (int i = 0; block.random == random && !block.updatable && i < block.input_count; i++)
      chosen.push_back(block.first_input + i);
  return chosen;
}

std::vector<int> Layout::parameter_inputs() const {
  std::vector<int> both;
  std::ranges::merge(inputs(false), inputs(true), std::back_inserter(both));
  return both;
}

std::string Layout::input_name(int input) const {
  const auto block = std::ranges::find_if(blocks, [&](const auto& b) { return input < b.first_input + b.input_count; });
  return block->name + subscript(block->shape, std::ranges::find(block->inputs, input) - block->inputs.begin());
}

}  // namespace tmbpy
