// Decides which columns of a factor are eliminated one by one, and which together as dense blocks.
#pragma once

#include "core/linalg/elimination.hpp"

namespace tmbpy {

// The thin columns come first. Each supernode's columns follow one another, after those of its descendants.
struct Supernodes {
  int thin = 0;
  std::vector<int> widths;
  std::vector<int> order;  // empty if every column is thin, and keeps its place
};

Supernodes find_supernodes(const Elimination& elimination);

// The number of multiplications in thin columns that would take as long.
double front_cost(double width, double below);

}  // namespace tmbpy
