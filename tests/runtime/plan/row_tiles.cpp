// The tiles of row programs, copied on the host by the kernel's own index code.
#include "dotcast/runtime/gpu/row_tiles.hpp"

#include "dotcast/runtime/plan/fused.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"
#include "support/random_views.hpp"

using namespace dc::detail;

namespace {

constexpr int hopper_shared_bytes = 224 << 10;

/// Copies each tile of the only input to shared memory and on to the output, as a row program does
/// whose last pass changes nothing. Gives the packets that it moved.
int copy_through_tiles(const row_plan& plan) {
  accessors_for<3> accessors;
  std::ranges::copy(plan.tiles.accessors, accessors.items);
  std::vector<word16> shared(plan.shared_bytes / sizeof(word16));
  int packets = 0;
  for (dc::index number = 0; number < plan.tiles.map.fragments; ++number) {
    const auto tile = tile_at(plan.tiling, plan.tiles.map, accessors, number);
    const auto in_array = [&](int t) {
      return static_cast<char*>(accessors[t].data) + tile.offsets[t] * dc::index{sizeof(float)};
    };
    const auto in_shared = [&](int t) {
      const int source = plan.operands[t].first_byte == plan.operands[0].first_byte ? 0 : t;
      return reinterpret_cast<char*>(shared.data()) + plan.operands[t].first_byte +
             phase_of(in_array(source));
    };
    const auto copy = [&](int t) {
      const auto copier = [&](std::size_t size) {
        return [&, size](char* array, char* staged) {
          if (phase_of(array) % size + phase_of(staged) % size != 0) FAIL("a copy is misaligned");
          packets += size == packet_bytes ? 1 : 0;
          std::memcpy(t == 0 ? staged : array, t == 0 ? array : staged, size);
        };
      };
      for (int thread = 0; thread < block_threads; ++thread) {
        copy_tile<sizeof(float)>(plan.operands[t].runs, tile, in_array(t), in_shared(t), thread,
                                 copier(packet_bytes), copier(sizeof(float)));
      }
    };
    copy(0);
    for (int line = 0; line < tile.lines; ++line) {
      for (int value = 0; value < tile.length; ++value) {
        std::memmove(in_shared(1) + plan.operands[1].strides.of(line, value),
                     in_shared(0) + plan.operands[0].strides.of(line, value), sizeof(float));
      }
    }
    copy(1);
  }
  return packets;
}

template <int Rank>
std::optional<row_plan> plan_for(const dc::array<float, Rank>& from,
                                 const dc::array<float, Rank>& to, axis_set axes, int processors,
                                 int shared_limit) {
  const operand input = operand_of(from);
  const producer source{"test",  to.shape(), {&input, 1}, {&input, 1}, {},
                        nullptr, nullptr,    0,           false};
  return plan_rows(plan_fold(source, {axes, operand_of(to)}), 8, processors, shared_limit);
}

}  // namespace

TEST_CASE("a row program's tiles hold each element of any view once") {
  int planned = 0;
  const dc::array<float, 1> memory = (dc::iota(room_for(20000)) * 1.F).to(dc::cpu);
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const shape3 shape = roll.shape(20000);
    if (size_of(shape) == 0) continue;
    const auto from = random_view(roll, memory, shape, true).view;
    const auto to = dc::empty<float>(shape, dc::cpu);
    dc::assign(to, -1);
    const auto plan = plan_for(from, to, 1 + seed % 7, 1 + static_cast<int>(seed % 5) * 33,
                               seed % 2 == 0 ? hopper_shared_bytes : 30 << 10);
    if (!plan) continue;
    ++planned;
    copy_through_tiles(*plan);
    REQUIRE(dc::all_of(to == from));
  }
  CHECK(planned > 200);
}

TEST_CASE("contiguous rows move in packets, unless padding keeps their threads off one bank") {
  for (const dc::index length : {1, 2, 3, 10, 16, 33, 128, 257, 4096, 4097, 50'257}) {
    CAPTURE(length);
    const dc::index rows = 120'000 / length;
    const dc::array<float, 2> from =
        dc::reshape((dc::iota(rows * length) * 1.F).to(dc::cpu), {rows, length});
    const auto to = dc::empty<float>(from.shape(), dc::cpu);
    const row_plan plan = required(plan_for(from, to, 0b10, 2, hopper_shared_bytes));
    const int packets = copy_through_tiles(plan);
    if (length == 16) {
      CHECK(plan.operands[0].strides.per_line == 17 * sizeof(float));
    } else {
      CHECK(packets > from.size() / 2 - 100);
    }
    CHECK(dc::all_of(to == from));
  }
}
