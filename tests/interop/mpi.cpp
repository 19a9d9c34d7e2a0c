// Every rank runs these tests, and compares with what it computes alone.
#include "support/world.hpp"

TEST_CASE("uneven and empty shards give the results of the whole, random values included") {
  for (const dc::index columns : {1, 2, 1001}) {
    const auto whole = dc::rng(5).normal<double>({7, columns});
    const auto part = world().shard(whole, 1);
    CHECK(values(dc::mpi::gather(world(), part, 1)) == values(whole));
    CHECK(dc::mpi::mean(world(), part) == doctest::Approx(dc::mean(whole)).epsilon(1e-13));
    CHECK(dc::mpi::minimum(world(), part) == dc::minimum(whole));
    CHECK(dc::mpi::maximum(world(), part) == dc::maximum(whole));
    check_close(values(dc::mpi::sum(world(), part, dc::drop(1))),
                values(dc::sum(whole, dc::drop(1))), 1e-12);
    const auto shared = dc::mpi::histogram(world(), part, dc::bins(5, -1, 1), dc::dims(1));
    const auto alone = dc::histogram(whole, dc::bins(5, -1, 1), dc::dims(1));
    CHECK(values(shared.counts) == values(alone.counts));
    CHECK(values(shared.below) == values(alone.below));
  }
}

TEST_CASE("reduce keeps the order of the ranks") {
  const auto last_nonzero = [](auto a, auto b) { return b != 0 ? b : a; };
  CHECK(dc::mpi::reduce(world(), last_nonzero, 0, world().shard(dc::iota<int>(10))) == 9);
  const auto halving = [](auto s, auto x) { return s / 2 + x; };
  CHECK_ERROR(domain_error, "not associative",
              dc::mpi::reduce(world(), halving, 0, world().shard(dc::iota<int>(10))));
}

TEST_CASE("an error on one rank is thrown on all, and the next call works") {
  const auto part = world().shard(dc::iota<int>(9));
  CHECK_ERROR(domain_error, "(on rank " + doctest::toString(world().size() - 1),
              dc::mpi::sum(world(), 1 / (part - 8)));
  CHECK(dc::mpi::sum(world(), part) == 36);
  if (world().size() > 1) {
    CHECK_ERROR(shape_error, "differ",
                dc::mpi::gather(world(), dc::empty<double>({1, world().rank()})));
  }
}

TEST_CASE("ranks that disagree on the type or the axis get an error, not garbage") {
  if (world().size() == 1) return;
  const auto gather_as = [](auto zero) {
    dc::mpi::gather(world(), dc::empty<decltype(zero)>({2}));
  };
  CHECK_ERROR(shape_error, "differ in type", world().rank() == 0 ? gather_as(0.0F) : gather_as(0));
  CHECK_ERROR(shape_error, "the axis to join",
              dc::mpi::gather(world(), dc::empty<float>({2, 2}), world().rank() % 2));
}

TEST_CASE("a rank that leaves does not hang the others") {
  world();
  dc::mpi::communicator few;
  if (few.rank() != 0) CHECK_ERROR(error, "rank 0 has left", few.together([] {}));
  CHECK(few.size() == world().size());
}
