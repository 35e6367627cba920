// Everything that a template can use apart from the macros. It is precompiled once and force-included.
// A global name that TMB lacks can collide with one of a template's own, so ours stay in tmbpy::model.
// A guard, not #pragma once: GCC forgets the pragma across a precompiled header.
#ifndef TMBPY_PRELUDE_HPP
#define TMBPY_PRELUDE_HPP

#include <math.h>
#include <stdlib.h>

#include <iostream>
#include <string>
#include <vector>

#include "tmbpy/atomic_special.hpp"
#include "tmbpy/containers.hpp"
#include "tmbpy/density.hpp"
#include "tmbpy/distributions.hpp"
#include "tmbpy/draws.hpp"
#include "tmbpy/functions.hpp"
#include "tmbpy/instances.hpp"
#include "tmbpy/objective.hpp"
#include "tmbpy/r_maths.hpp"
#include "tmbpy/scalar.hpp"

TMBPY_INSTANCES(extern template)

#endif
