#include "tmbpy/prelude.hpp"

TMBPY_INSTANCES(template)
