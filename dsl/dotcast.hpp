// dotcast: write a scalar function once, and broadcast it over arrays as one fused kernel.
#pragma once

// <complex.h> defines I, which is the name of many a template parameter here.
#pragma push_macro("I")
#undef I

#include "dotcast/dsl/array/array.hpp"
#include "dotcast/dsl/array/making.hpp"
#include "dotcast/dsl/array/wrap.hpp"
#include "dotcast/dsl/expression/gather.hpp"
#include "dotcast/dsl/expression/generators.hpp"
#include "dotcast/dsl/expression/joins.hpp"
#include "dotcast/dsl/expression/lifted.hpp"
#include "dotcast/dsl/expression/loops.hpp"
#include "dotcast/dsl/expression/rng.hpp"
#include "dotcast/dsl/expression/std_overloads.hpp"
#include "dotcast/dsl/expression/vec_views.hpp"
#include "dotcast/dsl/expression/windows.hpp"
#include "dotcast/dsl/graph/fuse.hpp"
#include "dotcast/dsl/graph/grad.hpp"
#include "dotcast/dsl/verbs/accumulate.hpp"
#include "dotcast/dsl/verbs/assign.hpp"
#include "dotcast/dsl/verbs/counting.hpp"
#include "dotcast/dsl/verbs/explain.hpp"
#include "dotcast/dsl/verbs/files.hpp"
#include "dotcast/dsl/verbs/filter.hpp"
#include "dotcast/dsl/verbs/quantiles.hpp"
#include "dotcast/dsl/verbs/reductions.hpp"
#include "dotcast/dsl/verbs/scatter.hpp"
#include "dotcast/dsl/verbs/search.hpp"
#include "dotcast/dsl/verbs/slices.hpp"
#include "dotcast/dsl/verbs/sort.hpp"
#include "dotcast/dsl/verbs/top_k.hpp"
#include "dotcast/runtime/core/error.hpp"
#include "dotcast/runtime/device/print.hpp"
#include "dotcast/runtime/device/stream.hpp"

#pragma pop_macro("I")
