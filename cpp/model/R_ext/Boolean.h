#pragma once
#include "tmbpy/prelude.hpp"
