// All math on numbers, plain or traced, real or complex.
#pragma once

#include "dotcast/dsl/trace/math/bits.hpp"
#include "dotcast/dsl/trace/math/complex_functions.hpp"
#include "dotcast/dsl/trace/math/composites.hpp"
