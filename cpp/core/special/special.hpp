#pragma once

#include "abi/function.hpp"
#include "abi/special.hpp"

namespace tmbpy {

const abi::Function* special_function(abi::Special which);
bool is_special(const abi::Function& function);

}  // namespace tmbpy
