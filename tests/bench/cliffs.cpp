// Looks for cliffs: draws shapes, orders of axes, element types and verbs, and ranks the cases by
// their share of a copy's bandwidth on the default device.
// Usage: bench_cliffs [COUNT [FIRST_SEED [VERB]]]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <dotcast/dotcast.hpp>
#include <functional>
#include <numeric>
#include <optional>
#include <random>
#include <string>

namespace dc = dotcast;

namespace {

/// Cases of lower rank have axes of length 1.
constexpr int rank = 4;
using shape = std::array<dc::index, rank>;

constexpr const char* verbs[] = {"copy", "scale", "add", "stretch", "sum", "maximum", "cumsum"};

struct layout {
  shape lengths;
  /// The view's axis k is the memory's axis `order[k]`.
  shape order;
};

struct outcome {
  unsigned seed;
  std::string description;
  double share;
  bool is_right;
};

class dice {
 public:
  explicit dice(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }

  /// Two to four axes, of which one takes up the rest of `size`.
  shape lengths(dc::index size) {
    constexpr dc::index choices[] = {2, 3, 4, 5, 8, 16, 31, 64, 100, 256, 1000, 1024};
    const std::size_t used = 2 + below(rank - 1);
    const std::size_t rest = below(used);
    shape drawn{1, 1, 1, 1};
    for (std::size_t k = 0; k < used; ++k) {
      if (k == rest) continue;
      drawn[k] = std::min(choices[below(std::size(choices))], std::max<dc::index>(size / 2, 1));
      size /= drawn[k];
    }
    drawn[rest] = size;
    return drawn;
  }

  /// Row-major half of the time.
  shape order() {
    shape axes{0, 1, 2, 3};
    if (below(2) == 0) return axes;
    for (std::size_t k = rank - 1; k > 0; --k) std::swap(axes[k], axes[below(k + 1)]);
    return axes;
  }

 private:
  std::mt19937 engine_;
};

std::string to_text(const shape& values) {
  std::string text;
  for (const dc::index value : values)
    text.append(text.empty() ? "" : " ").append(std::to_string(value));
  return "(" + text + ")";
}

/// Small whole numbers, whose sums are exact.
template <class T>
dc::array<T, rank> filled(const layout& wanted, unsigned seed) {
  shape stored{};
  for (std::size_t k = 0; k < rank; ++k)
    stored[static_cast<std::size_t>(wanted.order[k])] = wanted.lengths[k];
  const dc::array<T, rank> memory = dc::cast<T>(dc::rng(seed).uniform<float>(stored) < 0.5);
  return dc::permute(memory, wanted.order);
}

double least_seconds(const std::function<void()>& call) {
  double least = 1e9;
  for (int turn = 0; turn < 7; ++turn) {
    const auto start = std::chrono::steady_clock::now();
    call();
    dc::synchronize();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count());
  }
  return least;
}

template <class T>
double element(const dc::array<T, rank>& a, const shape& at) {
  return static_cast<double>(a.at(at[0], at[1], at[2], at[3]));
}

template <class T>
double bytes_of(const dc::array<T, rank>& a) {
  return static_cast<double>(a.size()) * sizeof(T);
}

template <class T>
std::optional<outcome> run_case(unsigned seed, dice& roll, const char* type, dc::index bytes,
                                std::string_view wanted_verb) {
  const layout drawn{roll.lengths(bytes / dc::index{sizeof(T)}), roll.order()};
  std::size_t axis = roll.below(rank);
  while (drawn.lengths[axis] == 1) axis = roll.below(rank);

  // One element of each result is checked, from the line through this point.
  shape point{};
  for (std::size_t k = 0; k < rank; ++k)
    point[k] = static_cast<dc::index>(roll.below(static_cast<std::size_t>(drawn.lengths[k])));
  const std::size_t verb = roll.below(std::size(verbs));
  if (!wanted_verb.empty() && wanted_verb != verbs[verb]) return std::nullopt;

  const auto x = filled<T>(drawn, seed);
  shape line_start = point;
  line_start[axis] = 0;
  const auto cut = [&](std::size_t k) {
    return dc::range(line_start[k], k == axis ? drawn.lengths[k] : point[k] + 1);
  };
  const std::vector<T> line = x(cut(0), cut(1), cut(2), cut(3)).to_vector();

  const auto plain = dc::copy(x);
  const double copy_rate = 2 * bytes_of(x) / least_seconds([&] { dc::copy(plain); });
  const auto measure = [&](const std::string& details, double bytes_read, const auto& compute,
                           const shape& at, double expected) {
    const auto result = compute();
    const double rate = (bytes_read + bytes_of(result)) / least_seconds([&] { compute(); });
    return outcome{seed,
                   type + to_text(drawn.lengths) + " in order " + to_text(drawn.order) + ": " +
                       verbs[verb] + details,
                   rate / copy_rate, std::abs(element(result, at) - expected) <= 1e-6 * expected};
  };

  const std::string along = " along " + std::to_string(axis);
  const double value = element(x, point);
  switch (verb) {
    case 0: return measure("", bytes_of(x), [&] { return dc::copy(x); }, point, value);
    case 1:
      return measure(
          " to float", bytes_of(x), [&] { return dc::eval(dc::cast<float>(x) / 4); }, point,
          value / 4);
    case 2: {
      const auto y = filled<T>({drawn.lengths, {0, 1, 2, 3}}, seed + 1);
      return measure(
          "", 2 * bytes_of(x), [&] { return dc::eval(x + y); }, point, value + element(y, point));
    }
    case 3: {
      shape thin = drawn.lengths;
      thin[axis] = 1;
      const auto y = filled<T>({thin, {0, 1, 2, 3}}, seed + 1);
      return measure(
          along, bytes_of(x) + bytes_of(y), [&] { return dc::eval(x + y); }, point,
          value + element(y, line_start));
    }
    case 4:
      return measure(
          along, bytes_of(x), [&] { return dc::sum(x, dc::dims(axis)); }, line_start,
          std::accumulate(line.begin(), line.end(), 0.0));
    case 5:
      return measure(
          along, bytes_of(x), [&] { return dc::maximum(x, dc::dims(axis)); }, line_start,
          std::ranges::max(line));
    default:
      return measure(
          along, bytes_of(x), [&] { return dc::cumsum(x, static_cast<dc::index>(axis)); }, point,
          std::accumulate(line.begin(), line.begin() + point[axis] + 1, 0.0));
  }
}

std::optional<outcome> run_case(unsigned seed, std::string_view wanted_verb) {
  // More than the last cache holds, with the result.
  const dc::index bytes = dc::index{1} << (dc::default_device().is_gpu() ? 28 : 24);
  dice roll(seed);
  switch (roll.below(3)) {
    case 0: return run_case<std::uint8_t>(seed, roll, "uint8", bytes, wanted_verb);
    case 1: return run_case<float>(seed, roll, "float", bytes, wanted_verb);
    default: return run_case<double>(seed, roll, "double", bytes, wanted_verb);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const auto count = static_cast<unsigned>(argc > 1 ? std::stoul(argv[1]) : 200);
  const auto first = static_cast<unsigned>(argc > 2 ? std::stoul(argv[2]) : 0);
  std::vector<outcome> cases;
  for (unsigned seed = first; seed < first + count; ++seed) {
    if (const auto measured = run_case(seed, argc > 3 ? argv[3] : "")) cases.push_back(*measured);
  }
  std::ranges::sort(cases, {}, &outcome::share);

  std::printf("Share of a copy's bandwidth on %s\n", dc::default_device().name().c_str());
  for (const outcome& each : cases) {
    std::printf("%5.1f%%  seed %-4u %s%s\n", 100 * each.share, each.seed, each.description.c_str(),
                each.is_right ? "" : "  WRONG");
  }
  if (cases.empty()) return 0;
  for (const std::size_t percent : {0, 5, 25, 50, 75})
    std::printf("percentile %zu: %.1f%%\n", percent,
                100 * cases[cases.size() * percent / 100].share);
  return std::ranges::all_of(cases, &outcome::is_right) ? 0 : 1;
} catch (const std::exception& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  return 1;
}
