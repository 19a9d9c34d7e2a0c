// All math on numbers and vecs, plain or traced, real or complex.
#pragma once

#include "dotcast/dsl/trace/math/bits.hpp"
#include "dotcast/dsl/trace/math/complex_functions.hpp"
#include "dotcast/dsl/trace/math/composites.hpp"
#include "dotcast/dsl/trace/math/vec_functions.hpp"
