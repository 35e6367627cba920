#pragma once
#include "tmbpy/prelude.hpp"
#define attribute_visible
