#include "core/objective/jacobian.hpp"

#include <algorithm>

#include "core/program/derive.hpp"

namespace tmbpy {

Matrix transposed_jacobian(const Program& program, std::span<const double> values, const std::vector<Slot>& results,
                           const std::vector<Slot>& inputs) {
  const auto shift = static_cast<Slot>(values.size());
  Slot slot_count = 2 * shift;
  const Executable sweep(reverse(program, shift, results, inputs), slot_count);
  Memory memory;
  sweep.install(memory);
  std::ranges::copy(values, &memory[0]);

  double* adjoints = &memory[shift];
  Matrix columns(inputs.size(), results.size());
  for (int j = 0; j < columns.cols(); j++) {
    adjoints[results[j]] = 1;
    sweep.run(memory);
    adjoints[results[j]] = 0;
    columns.col(j) = gather(adjoints, inputs);
  }
  return columns;
}

}  // namespace tmbpy
