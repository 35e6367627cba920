// Splits a graph in two by taking out few vertices.
#pragma once

#include "core/linalg/adjacency.hpp"

namespace tmbpy {

// No edge joins the two sides. Either may be empty, as in a clique.
enum Part : unsigned char { one_side, other_side, separator };

std::vector<Part> find_separator(const Adjacency& graph);

}  // namespace tmbpy
