#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace tmbpy {

class DisjointSets {
 public:
  explicit DisjointSets(int size) : parent_(size) { std::iota(parent_.begin(), parent_.end(), 0); }

  int find(int member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }

  // The smallest member stands for a set.
  void join(int a, int b) {
    const int first = find(a), second = find(b);
    parent_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<int> parent_;
};

}  // namespace tmbpy
