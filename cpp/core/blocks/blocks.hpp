// The block operators that templates can record.
#pragma once

#include <memory>

#include "abi/model.hpp"
#include "core/graph/block_operator.hpp"

namespace tmbpy {

using BlockPointer = std::shared_ptr<const BlockOperator>;

BlockPointer make_block(const abi::Block& block);
void evaluate_block(const BlockOperator& block, const abi::BlockValues& values);
const abi::Services& template_services();

BlockPointer make_product(const abi::Block& block);
BlockPointer make_inverse(const abi::Block& block);
BlockPointer make_sparse_log_determinant(const abi::Block& block);
BlockPointer make_sparse_root_solve(const abi::Block& block);
BlockPointer make_function(const abi::Block& block);
BlockPointer make_values(const abi::Block& block);

}  // namespace tmbpy
