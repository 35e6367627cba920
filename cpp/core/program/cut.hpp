// Turns a graph into programs: cells of one shape share a kernel, and those of one level share a step.
#pragma once

#include <vector>

#include "core/program/program.hpp"

namespace tmbpy {

// The work array holds the inputs, then the outputs, then the stored values. No batch reads an output.
// Each batch has one output column, and a batch that adds to the first output adds to no other.
struct Cut {
  Program setup;  // what depends on no varying input
  Program main;
  Slot input_count = 0, output_count = 0;
  // By slot. `rank` is the order in which the template computed the values.
  std::vector<char> varies;
  std::vector<NodeId> rank;

  Slot output(int position) const { return input_count + position; }
  bool is_output(Slot slot) const { return slot >= input_count && slot < output(output_count); }
  Slot slot_count() const { return static_cast<Slot>(varies.size()); }
};

// Calls that vary, unless they are linear, must be expanded for any derivative beyond the first.
enum class VaryingCalls { keep, expand };

Cut cut(const Graph& graph, const std::vector<NodeId>& outputs, const std::vector<char>& input_varies,
        VaryingCalls calls = VaryingCalls::expand);

}  // namespace tmbpy
