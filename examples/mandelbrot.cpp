// A loop that ends when its data says so, in a plain lambda.
#include "picture.hpp"

namespace {

constexpr auto escape_time = [](auto c, auto limit) {
  const auto [z, steps] = dc::while_loop(
      std::tuple(c, 0), [&](auto z, auto step) { return step < limit && abs2(z) <= 4; },
      [&](auto z, auto step) { return std::tuple(z * z + c, step + 1); });
  return steps;
};

void example(const arguments& given) {
  require(given.size() <= 2, "Usage: mandelbrot [IMAGE.pgm [WIDTH]]");
  const std::string path = given.empty() ? "mandelbrot.pgm" : given[0];
  const dc::index width = count_at(given, 1, 1500);
  const dc::index height = (4 * width + 4) / 5;
  constexpr int limit = 200;

  const auto plane = dc::make_complex(dc::row(dc::linspace(-2.2F, 0.8F, width)),
                                      dc::linspace(1.2F, -1.2F, height));
  const auto shade = [](auto steps) {
    return dc::cast<std::uint8_t>(steps == limit ? 0 : 255 * sqrt(steps / float{limit}));
  };
  write_picture(path, dc::broadcast(shade, dc::broadcast(escape_time, plane, limit)));
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
