// dotcast: write a scalar function once, and broadcast it over arrays as one fused kernel.
#pragma once

#include "dotcast/dsl/array/array.hpp"
#include "dotcast/dsl/array/generators.hpp"
#include "dotcast/dsl/array/rng.hpp"
#include "dotcast/dsl/array/wrap.hpp"
#include "dotcast/dsl/lift/lifted.hpp"
#include "dotcast/dsl/lift/std_overloads.hpp"
#include "dotcast/dsl/verbs/assign.hpp"
#include "dotcast/dsl/verbs/counting.hpp"
#include "dotcast/dsl/verbs/explain.hpp"
#include "dotcast/dsl/verbs/files.hpp"
#include "dotcast/dsl/verbs/reductions.hpp"
#include "dotcast/dsl/verbs/selecting.hpp"
#include "dotcast/dsl/verbs/slices.hpp"
#include "dotcast/runtime/error.hpp"
#include "dotcast/runtime/print.hpp"
#include "dotcast/runtime/stream.hpp"
