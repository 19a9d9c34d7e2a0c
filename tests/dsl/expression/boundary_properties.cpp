// Random boundaries and joins, over and under random views, against plain loops.
#include "support/modelled.hpp"

namespace {

dc::array<float, 3> any_view(dice& roll, const shape3& shape, bool may_stretch = false) {
  const auto memory = dc::from(roll.numbers<float>(room_for(shape[0] * shape[1] * shape[2])));
  return random_view(roll, memory, shape, may_stretch).view;
}

/// Mostly as in a stencil, but also several times round the axis.
dc::index any_width(dice& roll, const shape3& shape, dc::index axis) {
  const dc::index length = shape[static_cast<std::size_t>(axis)];
  return roll.below(roll.below(3) == 0 ? std::min<dc::index>(3 * length + 1, 70) : 3);
}

template <class E>
auto stepped(const E& e, dc::index step) {
  return e(dc::all, dc::all,
           step > 0 ? dc::range(0, dc::end, step) : dc::range(dc::end - 1, -1, step));
}

/// Stored in pieces, into any view; and reduced, which goes through the remaps.
template <class E>
void check_every_way(dice& roll, const E& e, const modelled& expected) {
  REQUIRE(e.shape() == expected.shape);
  const auto target = any_view(roll, e.shape());
  dc::assign(target, e);
  check_model(target, expected);
  const shape3 rows{expected.shape[0], expected.shape[1], 1};
  check_model(dc::sum(e, dc::dims(2)), modelled::of(rows, [&](shape3 at) {
                double total = 0;
                for (; at[2] < expected.shape[2]; ++at[2]) total += expected(at);
                return total;
              }));
}

}  // namespace

TEST_CASE("boundaries nest, with any views between them") {
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const shape3 shape = roll.shape(seed % 20 == 0 ? 30'000 : 1000);
    const auto a = any_view(roll, shape), b = any_view(roll, shape, true);
    const dc::index first = roll.below(3), second = roll.below(3), third = roll.below(3);
    const dc::index by = any_width(roll, shape, first) * (roll.below(2) * 2 - 1);
    const dc::index before = any_width(roll, shape, second), after = roll.below(3);
    const auto inner = any_boundary(roll), outer = any_boundary(roll);
    const shape3 order = roll.order();
    const dc::index step = std::array{1, 1, -1, 2, -3}[static_cast<std::size_t>(roll.below(5))];

    const auto shifted = dc::shift(a + b, by, first, inner) + dc::shift(a, -by, third, 100);
    const auto padded = dc::pad(dc::permute(shifted, order), before, after, second, outer);
    const modelled model =
        (model_of(a) + model_of(b)).shift(by, first, inner) + model_of(a).shift(-by, third, 100);
    const modelled expected = model.permute(order).pad(before, after, second, outer);
    check_every_way(roll, stepped(padded, step), expected.stepped(step));

    const shape3 regrouped{expected.shape[2], expected.shape[0], expected.shape[1]};
    check_every_way(roll, dc::reshape(padded, regrouped), {regrouped, expected.elements});
  }
}

TEST_CASE("joins nest, and take boundaries") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const shape3 shape = roll.shape(seed % 20 == 0 ? 30'000 : 1000);
    const dc::index axis = roll.below(3), other = roll.below(3), by = roll.below(9) - 4;
    shape3 second = shape;
    second[static_cast<std::size_t>(axis)] = roll.below(6);
    const auto a = any_view(roll, shape), b = any_view(roll, second);
    const auto beyond = any_boundary(roll);
    const auto joined = dc::shift(dc::concatenate(axis, a, b + b), by, other, beyond);
    const modelled model =
        model_of(a).concatenate(axis, model_of(b) + model_of(b)).shift(by, other, beyond);
    check_every_way(roll, dc::pad(joined, 1, 2, other, -1), model.pad(1, 2, other, -1));
  }
}

TEST_CASE("a convolution by windows is that of a plain loop, with and without a boundary") {
  for (unsigned seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const dc::index height = 1 + roll.below(seed % 5 == 0 ? 20 : 5), width = 1 + roll.below(9);
    const shape3 shape{1 + roll.below(2), height + roll.below(30), width + roll.below(70)};
    const auto image = any_view(roll, shape), weights = any_view(roll, {1, height, width});
    const modelled taps = model_of(weights);
    const auto check_convolution = [&](const auto& e, const modelled& pixels) {
      const auto patches = dc::windows(dc::windows(e, height, 1), width, 2);
      const auto result = dc::sum(
          patches * weights(dc::all, dc::newaxis, dc::newaxis, dc::all, dc::all), dc::drop(3, 4));
      check_model(result, modelled::of(result.shape(), [&](const shape3& at) {
                    double total = 0;
                    for_each_index(taps.shape, [&](const shape3& tap) {
                      total += taps(tap) * pixels({at[0], at[1] + tap[1], at[2] + tap[2]});
                    });
                    return total;
                  }));
    };
    check_convolution(image, model_of(image));
    const dc::index rim = roll.below(4);
    const auto beyond = any_boundary(roll);
    check_convolution(dc::pad(dc::pad(image, rim, 2, 1, beyond), 1, rim, 2, 3),
                      model_of(image).pad(rim, 2, 1, beyond).pad(1, rim, 2, 3));
  }
}
