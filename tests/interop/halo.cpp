// Every rank compares its halo with the whole array, padded.
#include "support/modelled.hpp"
#include "support/world.hpp"

namespace {

/// This rank's part of `padded`, which has `width` more at both ends than the whole.
template <class E>
auto own_part(const E& padded, dc::index width) {
  const dc::index length = padded.shape()[0] - 2 * width;
  const dc::index each = length / world().size(), rest = length % world().size();
  const auto start = [&](dc::index rank) { return each * rank + std::min(rank, rest); };
  return padded(dc::range(start(world().rank()), start(world().rank() + 1) + 2 * width), dc::all);
}

template <class E>
auto diffused(const E& u) {
  return 0.3 * u + 0.1 * (dc::roll(u, 1, 0) + dc::roll(u, -2, 0) * dc::roll(u, 1, 1));
}

}  // namespace

TEST_CASE("a halo is the shard's part of the padded whole, also for thin and empty shards") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const dc::index rows = 1 + roll.below(seed % 2 == 0 ? 4 : 30), width = roll.below(6);
    const dc::index columns = seed % 25 == 0 ? 20'000 : roll.below(4);
    const auto whole = dc::from(roll.numbers<float>(rows * columns, 1000), {rows, columns});
    const auto beyond = any_boundary(roll);
    const list expected = values(own_part(dc::pad(whole, width, width, 0, beyond), width));
    CHECK(values(dc::mpi::halo(world(), world().shard(whole), width, 0, beyond)) == expected);
    const auto across = world().shard(dc::copy(dc::transpose(whole)), 1);
    CHECK(values(dc::transpose(dc::mpi::halo(world(), across, width, -1, beyond))) == expected);
    CHECK(dc::sum(dc::mpi::halo(world(), world().shard(whole), width, 0, 7)) ==
          dc::sum(own_part(dc::pad(whole, width, width, 0, 7), width)));
  }
}

TEST_CASE("a stencil on shards gives the bits that it gives on the whole") {
  dc::array whole = dc::rng(1).uniform<float>({50, 301});
  const dc::array shard = dc::copy(world().shard(whole));
  for (int step = 0; step < 5; ++step) {
    whole = diffused(whole);
    const auto padded = dc::mpi::halo(world(), shard, 2, 0, dc::periodic);
    dc::assign(shard, diffused(padded)(dc::range(2, dc::end - 2), dc::all));
  }
  CHECK(values(dc::mpi::gather(world(), shard)) == values(whole));

  const auto blurred = [](const auto& padded) {
    return dc::sum(dc::windows(dc::windows(padded, 5, 0), 3, 1), dc::drop(2, 3));
  };
  const auto own = blurred(dc::mpi::halo(world(), shard, 2, 0, dc::reflect));
  CHECK(values(dc::mpi::gather(world(), own)) ==
        values(blurred(dc::pad(whole, 2, 2, 0, dc::reflect))));
}

TEST_CASE("halos may wait, be read in any order or never, and enter a fused function") {
  const dc::array shard = world().shard(dc::iota<float>(9));
  const auto first = dc::mpi::halo(world(), shard, 1, 0, dc::periodic);
  static_cast<void>(dc::mpi::halo(world(), shard, 2, 0, dc::edge));
  const auto second = dc::mpi::halo(world(), shard + 1, 1, 0, dc::periodic);
  CHECK(dc::mpi::sum(world(), shard) == 36);
  CHECK(dc::fuse([](auto a, auto b) { return dc::minimum(b - a); })(first, second) == 1);
  CHECK(first.at(0) == std::fmod(shard.at(0) + 8, 9));

  const auto wide = dc::mpi::halo(world(), dc::ones<float>({1, 100'000}), 1, 0, dc::periodic);
  if (world().rank() == 0) CHECK(dc::sum(wide) == 300'000);
  CHECK(dc::mpi::sum(world(), shard) == 36);
}

TEST_CASE("a halo's errors reach the neighbours, and nothing hangs") {
  const auto none = dc::empty<float>({0});
  for (const auto beyond : {dc::periodic, dc::edge})
    CHECK_ERROR(shape_error, "no edge to pad from", dc::mpi::halo(world(), none, 2, 0, beyond));
  CHECK(values(dc::mpi::halo(world(), none, 1, 0, 3)) == list{3, 3});
  CHECK_ERROR(bounds_error, "axis 1", dc::mpi::halo(world(), none, 1, 1, 0));
  const auto divisors = dc::fill(world().rank(), {3});
  CHECK_ERROR(domain_error, "division by zero",
              dc::eval(dc::mpi::halo(world(), 1 / divisors, 1, 0, dc::periodic)));
  if (world().size() == 1) return;
  const auto uneven = dc::empty<float>({2, world().rank()});
  CHECK_ERROR(shape_error, "differs", dc::eval(dc::mpi::halo(world(), uneven, 1, 0, dc::edge)));
  dc::mpi::communicator few;
  if (few.rank() != 0)
    CHECK_ERROR(error, "has left", dc::eval(dc::mpi::halo(few, vec({1}), 1, 0, dc::periodic)));
}
