#include "core/blocks/blocks.hpp"

#include <algorithm>
#include <string>

#include "core/special/special.hpp"

namespace tmbpy {
namespace {

const char* evaluate_once(const abi::Block* block, const abi::BlockValues* values) {
  thread_local std::string message;
  try {
    evaluate_block(*make_block(*block), *values);
    return nullptr;
  } catch (const std::exception& error) {
    return (message = error.what()).c_str();
  }
}

}  // namespace

BlockPointer make_block(const abi::Block& block) {
  using enum abi::Block::Kind;
  switch (block.kind) {
    case product:
    case data_product: return make_product(block);
    case inverse:
    case positive_definite_inverse: return make_inverse(block);
    case sparse_log_determinant: return make_sparse_log_determinant(block);
    case sparse_root_solve: return make_sparse_root_solve(block);
    case function: return make_function(block);
    case values: break;
  }
  return make_values(block);
}

void evaluate_block(const BlockOperator& block, const abi::BlockValues& values) {
  std::vector<double> results(block.result_size);
  block.value({values.operands[0], values.operands[1]}, results.data());
  std::copy_n(results.begin(), values.result_count, values.results);
}

const abi::Services& template_services() {
  static constexpr abi::Services services{special_function, evaluate_once};
  return services;
}

}  // namespace tmbpy
