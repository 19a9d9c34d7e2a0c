// All math on numbers, plain or traced, real or complex.
#pragma once

#include "dotcast/dsl/math/complex_functions.hpp"
#include "dotcast/dsl/math/composites.hpp"
