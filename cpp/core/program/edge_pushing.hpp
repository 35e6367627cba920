// The sparse Hessian by edge pushing (Gower and Mello, 2012), over stored values instead of single operations.
//
// W(a, b) starts as the cells' weighted second derivatives, and J(v, a) is the derivative of the stored value v
// in what its cells read. Each stored value is eliminated in turn, latest first, by the chain rule; what is
// left of W is the Hessian. This is done once, on the pattern, and yields a program of products.
#pragma once

#include <optional>
#include <vector>

#include "core/program/derive.hpp"

namespace tmbpy {

// A dense Hessian of fewer rows than this costs less than its low-rank form.
inline constexpr std::size_t narrowest_kept_sum = 100;

// A kernel's node that adds to W or J at (row[lane], column[lane]).
struct LocalDerivative {
  NodeId node;
  Column row, column;
};

struct LocalDerivatives {
  std::vector<LocalDerivative> first, second;
};

// Gives the batches of `backward` outputs for their `local` derivatives, and appends the products to it.
// Gives up once there are more products than `budget`.
std::optional<std::vector<HessianEntry>> push_edges(const Cut& cut, const std::vector<LocalDerivatives>& local,
                                                    WideSums wide_sums, double budget, Program& backward,
                                                    Slot& slot_count);

}  // namespace tmbpy
