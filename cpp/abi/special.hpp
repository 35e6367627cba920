// The special functions that the core computes for templates.
#pragma once

namespace tmbpy::abi {

enum class Special : int {};

}  // namespace tmbpy::abi
