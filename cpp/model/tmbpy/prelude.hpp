// Everything that a template can use apart from the macros. It is precompiled once and force-included.
// A global name that TMB lacks can collide with one of a template's own, so ours stay in tmbpy::model.
// A guard, not #pragma once: GCC forgets the pragma across a precompiled header.
#ifndef TMBPY_PRELUDE_HPP
#define TMBPY_PRELUDE_HPP

#include <math.h>
#include <stdlib.h>

#include <algorithm>
#include <complex>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tmbpy/atomic_special.hpp"
#include "tmbpy/containers.hpp"
#include "tmbpy/density/autoregressive.hpp"
#include "tmbpy/density/composite.hpp"
#include "tmbpy/density/markov.hpp"
#include "tmbpy/distributions.hpp"
#include "tmbpy/draws.hpp"
#include "tmbpy/functions.hpp"
#include "tmbpy/instances.hpp"
#include "tmbpy/integration.hpp"
#include "tmbpy/objective.hpp"
#include "tmbpy/r_maths.hpp"
#include "tmbpy/scalar.hpp"
#include "tmbpy/spde.hpp"
#include "tmbpy/splines.hpp"
#include "tmbpy/user_atomics.hpp"
#include "tmbpy/vectors.hpp"

using CppAD::ADFun, Eigen::Array, Eigen::Matrix;

// Templates count on `using namespace density` for names such as SparseMatrix and asSparseMatrix.
namespace tmbutils {
using namespace Eigen;
}
namespace density {
using namespace tmbutils;
}
namespace R_inla {
using namespace tmbutils;
}

TMBPY_INSTANCES(extern template)

#endif
