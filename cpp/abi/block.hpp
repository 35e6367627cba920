// An operation on whole arrays, which a tape records as one call. Matrices are column-major.
#pragma once

#include "abi/function.hpp"

namespace tmbpy::abi {

struct Block {
  enum class Kind : int {
    product,                    // of the second operand, which is rows x inner, and the first, inner x cols
    data_product,               // likewise, with `data` as the second
    inverse,                    // rows x rows, followed by log |determinant| and the determinant
    positive_definite_inverse,  // likewise, from the lower triangle
    sparse_log_determinant,     // rows x rows and positive definite, from the values of its `inner` entries
    sparse_root_solve,          // makes draws of that precision from `cols` columns of noise, with no derivatives
    function,                   // of `inner` arguments
    values,                     // `rows` results from `inner` arguments, with no derivatives
  };

  Kind kind;
  int rows = 0, inner = 0, cols = 0;
  const double* data = nullptr;
  const int* entries = nullptr;  // a row and a column for each, in one triangle
  const Function* function = nullptr;
  // As Function::taylor.
  const char* (*values)(const double* arguments, int argument_count, double* results, int result_count) = nullptr;
};

// A block's operands, and where the first few of its results go.
struct BlockValues {
  const double* operands[2];
  double* results;
  int result_count;
};

}  // namespace tmbpy::abi
