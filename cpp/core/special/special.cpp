#include "core/special/special.hpp"

namespace tmbpy {

const abi::Function* special_function(abi::Special) { return nullptr; }

}  // namespace tmbpy
