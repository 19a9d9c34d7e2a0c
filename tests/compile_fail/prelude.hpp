// What each mistake is compiled after. No mistake is linked, so declarations are enough.
#include <dotcast/dotcast.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace dc = dotcast;

extern const dc::array<float, 1> a;
extern const dc::array<int, 1> i;
extern const dc::array<float, 2> m;

struct point {
  float x, y;
};

template <class T>
struct half_fixed {
  T x;
  float y;
};

template <class T>
struct crowded {
  T a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q;
};

struct large {
  float values[32];
};

inline constexpr auto square = [](auto x) { return x * x; };

float host_only(float x);

DOTCAST_FN(calls_host, (auto x)) { return host_only(x + 0); }
DOTCAST_FN(doubled, (auto x)) { return 2 * x; }
