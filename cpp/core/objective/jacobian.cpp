#include "core/objective/jacobian.hpp"

#include "core/program/derive.hpp"

namespace tmbpy {

Matrix transposed_jacobian(const Program& program, Slot slot_count, Memory memory, const std::vector<Slot>& results,
                           const std::vector<Slot>& inputs) {
  const Slot shift = slot_count;
  slot_count *= 2;
  const Executable sweep(reverse(program, shift, results, inputs), slot_count);
  sweep.install(memory);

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
