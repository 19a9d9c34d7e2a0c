#define DOTCAST_NO_STD_OVERLOADS
#include <complex.h>  // Its macro I must neither break dotcast nor be lost.

#include "losses.hpp"

static_assert(sizeof(I) == 2 * sizeof(float));

template <class T>
concept has_std_exp = requires(T x) { std::exp(x); };
static_assert(!has_std_exp<dotcast::traced<float>>);

float loss_in_library() { return loss_here(); }
