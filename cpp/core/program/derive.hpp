// Derivatives of programs, as programs. They are taken once for each kernel and share its index arrays.
#pragma once

#include <vector>

#include "core/program/cut.hpp"

namespace tmbpy {

// The adjoint of slot s lives at s + shift. The caller sets the adjoints of the `seeded` slots, which the
// program must not read, and runs the result after the program itself. A call has no second derivatives: see
// Call::reverse.
Program reverse(const Program& program, Slot shift, const std::vector<Slot>& seeded, const std::vector<Slot>& wanted);

// A sum over many inputs would make the Hessian dense. It can instead add two variables, itself and its Lagrange
// multiplier, which are numbered from the cut's slot count. The Hessian is then the Schur complement onto the inputs.
enum class WideSums { eliminate, keep };

struct HessianEntry {
  Slot row, column;  // inputs or such variables, with row >= column
  Slot slot;
};

// Takes the place of `cut.main`: it computes the outputs, and the first one's derivatives in the varying inputs.
struct Derivatives {
  Program program;
  Slot gradient;  // the derivative in input i lives at gradient + i
  std::vector<HessianEntry> hessian;
  Slot slot_count;
};

enum class Order { gradient, hessian };

// The Hessian needs a cut whose varying calls are expanded.
Derivatives differentiate(const Cut& cut, Order order, WideSums wide_sums = WideSums::eliminate);

}  // namespace tmbpy
