// Each chain's own stream of random numbers.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "core/linalg/dense.hpp"

namespace tmbpy {

class Random {
 public:
  explicit Random(const std::vector<std::uint32_t>& seed) {
    std::seed_seq sequence(seed.begin(), seed.end());
    engine_.seed(sequence);
  }

  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  void fill_normal(Eigen::Ref<Vector> values) {
    for (double& value : values) value = normal_(engine_);
  }

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};

}  // namespace tmbpy
