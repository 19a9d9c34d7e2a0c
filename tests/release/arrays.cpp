// The reference's "Arrays and expressions" and "Devices and reports".
#include <unistd.h>

#include <array>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <tuple>

#include "check.hpp"

namespace {

using pair = std::array<dc::index, 2>;

void members() {
  const dc::array<float, 2> m{{1, 2, 3}, {4, 5, 6}};
  const dc::expression e = m * 2;
  using lazy = std::remove_const_t<decltype(e)>;
  static_assert(dc::array_like<lazy> && !dc::array_like<float>);
  static_assert(std::is_same_v<lazy::value_type, float> && lazy::rank == 2);
  static_assert(std::is_same_v<decltype(m)::value_type, float> && decltype(m)::rank == 2);
  CHECK(m.shape() == pair{2, 3} && m.strides() == pair{3, 1} && m.size() == 6);
  CHECK(e.shape() == pair{2, 3} && e.size() == 6 && m.at(1, 0) == 4 && e.at(1, 2) == 12);
  CHECK(m.device() == dc::default_device() && e.to(dc::cpu).data()[1] == 4);
  CHECK(m.to(dc::cpu).device() == dc::cpu && printed(m) == "[[1, 2, 3],\n [4, 5, 6]]");

  dc::array<float, 2> a;
  CHECK(a.data() == nullptr);
  a = m;
  CHECK(a.data() == m.data() && dc::eval(m).data() == m.data() && dc::copy(m).data() != m.data());
  a = e;
  const dc::array deduced(e);
  CHECK(values(a) == list{2, 4, 6, 8, 10, 12} && values(deduced) == values(a) && m.at(0, 0) == 1);
  CHECK(dc::array<int, 1>({1, 2}, dc::cpu).data()[1] == 2);
}

void making() {
  std::vector<float> numbers{1, 2, 3, 4, 5, 6};
  CHECK(dc::empty<float>({2, 3}).size() == 6 &&
        dc::empty<int>(pair{1, 2}, dc::cpu).device() == dc::cpu);
  CHECK(dc::from(numbers).at(4) == 5 && dc::from(numbers, {3, 2}, dc::cpu).at(1, 1) == 4);
  CHECK(dc::wrap(numbers.data(), {6}, dc::cpu).data() == numbers.data());
  const auto owner = std::make_shared<int>();
  const auto columns = dc::wrap(numbers.data(), {2, 3}, dc::cpu, {1, 2}, owner);
  CHECK(values(columns) == list{1, 3, 5, 2, 4, 6} && owner.use_count() > 1);

  const std::string path =
      std::filesystem::temp_directory_path() / (std::to_string(getpid()) + "_release.npy");
  dc::save(path, columns);
  CHECK(values(dc::load<float, 2>(path)) == values(columns));
  CHECK(dc::load<float, 2>(path, dc::cpu).device() == dc::cpu);
  std::filesystem::remove(path);
  CHECK_THROWS(io_error, dc::load<float, 2>(path));

  const auto [zero, one, seven, like, steps, grid] =
      dc::eval(dc::zeros<int>({3}), dc::ones<float>({3}), dc::fill(7, {3}),
               dc::zeros_like(dc::iota(3)), dc::iota<int>(3), dc::linspace(1., 2., 3));
  CHECK(values(zero) == list{0, 0, 0} && values(one) == list{1, 1, 1} &&
        values(seven) == list{7, 7, 7});
  CHECK(values(like) == list{0, 0, 0} && values(steps) == list{0, 1, 2} &&
        values(grid) == list{1, 1.5, 2});
  static_assert(std::is_same_v<decltype(dc::iota(3))::value_type, dc::index>);
}

/// A seed's values are part of the API: users' results must repeat.
void random_values() {
  dc::rng rng(2024);
  CHECK(values(rng.uniform<float>({5})) ==
        list{0.603689849F, 0.268563271F, 0.984598696F, 0.0835959911F, 0.346284151F});
  CHECK(values(rng.uniform<double>({3})) ==
        list{0.63148672676122686, 0.1811285792963726, 0.0071442458540172948});
  CHECK(values(rng.integers<int>(-50, 1000, {2, 3})) == list{338, 559, 818, 71, 267, 987});
  CHECK(values(rng.integers<dc::index>(0, dc::index{1} << 40, {3})) ==
        list{261272513725, 885429645584, 851369136889});
  CHECK(near(values(rng.normal<float>({5})),
             {-1.0232604, 1.8928094, 0.1718896, -0.15419249, 1.904773}, 1e-5));
  CHECK(near(values(rng.normal<double>({3})),
             {-0.7201853807494076, 1.048701148250269, -1.283290392549984}, 1e-13));
}

void views() {
  const dc::array<int, 2> m{{1, 2, 3}, {4, 5, 6}};
  const dc::array<int, 1> v{10, 20, 30};
  CHECK(values(m(dc::end - 1, dc::all)) == list{4, 5, 6});
  CHECK(values(m(dc::all, dc::range(0, dc::end, 2))) == list{1, 3, 4, 6});
  CHECK(values((m + 1)(0, dc::range(1, 3))) == list{3, 4});
  CHECK(v(dc::newaxis, dc::all).shape() == pair{1, 3} && dc::along<1>(v).shape() == pair{1, 3});
  CHECK(values(m + dc::row(v)) == list{11, 22, 33, 14, 25, 36});
  CHECK(values(m + v(dc::range(0, 2))) == list{11, 12, 13, 24, 25, 26});
  const list transposed{1, 4, 2, 5, 3, 6};
  CHECK(values(dc::transpose(m)) == transposed && values(dc::transpose(m + 0)) == transposed);
  CHECK(values(dc::permute(m, 1, 0)) == transposed &&
        values(dc::permute(m, pair{1, 0})) == transposed);
  CHECK(values(dc::reverse(v)) == list{30, 20, 10} &&
        values(dc::reverse(m + 1, 1)) == list{4, 3, 2, 7, 6, 5});
  CHECK(dc::reshape(m, {3, 2}).at(1, 1) == 4);
}

void operators() {
  const dc::array<int, 1> a{13};
  const dc::array<int, 1> b{6};
  CHECK(firsts(a + b, a - b, a * b, a / b, a % b, a & b, a | b, a ^ b, a << 2, a >> 2, -a, ~a) ==
        list{19, 7, 78, 2, 1, 4, 15, 11, 52, 3, -13, -14});
  CHECK(firsts((a < b), a <= b, (a > b), a >= b, a == b, a != b, a > 0 && b > 9, a > 0 || b > 9,
               !(a > 0)) == list{0, 0, 1, 1, 0, 1, 0, 1, 0});
}

void writing() {
  const dc::array<int, 1> a{1, 2, 3, 4};
  const dc::array<int, 1> b{0, 0, 0, 0};
  a(dc::range(1, dc::end)) += a(dc::range(0, dc::end - 1));
  CHECK(values(a) == list{1, 3, 5, 7});
  dc::assign(dc::tie(a, b), dc::broadcast([](auto x) { return std::tuple(x / 2, x % 4); }, a));
  CHECK(values(a) == list{0, 1, 2, 3} && values(b) == list{1, 3, 1, 3});

  const auto stale = a + 1;
  const auto current = dc::live(a + 1);
  dc::assign(a, 20);
  a(dc::range(0, 1)) = 9;
  CHECK(values(current) == list{10, 21, 21, 21});
  CHECK_THROWS(stale_error, dc::eval(stale));

  a -= 2;
  a *= 5;
  a /= 2;
  a %= 32;
  CHECK(values(a) == list{17, 13, 13, 13});
  a &= 29;
  a |= 2;
  a ^= 1;
  a <<= 3;
  a >>= 1;
  CHECK(values(a) == list{72, 56, 56, 56});
}

void devices() {
  const dc::device host = dc::cpu;
  CHECK(!host.is_gpu() && host.ordinal() == -1 && host.name() == "cpu" && printed(host) == "cpu");
  CHECK_THROWS(device_error, dc::gpu(dc::gpu_count()));
  if (!dc::default_device().is_gpu()) return;
  CHECK(dc::gpu() == dc::gpu(0) && dc::gpu().ordinal() == 0 && dc::gpu() != host);
#ifdef __CUDACC__
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreate(&stream) == cudaSuccess);
  {
    const dc::stream_scope scope(stream);
    const dc::array a = dc::array<int, 1>{1, 2} + 1;
    int second = 0;
    cudaMemcpyAsync(&second, a.data() + 1, sizeof second, cudaMemcpyDeviceToHost, stream);
    CHECK(cudaStreamSynchronize(stream) == cudaSuccess && second == 3);
  }
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
#endif
}

void reports() {
  const dc::array<int, 1> a{1, 2};
  const dc::counter_values before = dc::counters();
  const dc::explanation plan = dc::explain(a + 1);
  CHECK(!plan.text().empty() && plan.json().starts_with('{') && printed(plan) == plan.text());
  CHECK(!dc::explain(a, a + 1).text().empty() && dc::counters().kernels == before.kernels);
  const dc::array b = (a + 1) * a;
  CHECK(dc::counters().kernels == before.kernels + 1);
  CHECK(dc::counters().allocations == before.allocations + 1);
  dc::synchronize();
  CHECK(values(a) == list{1, 2} && values(b) == list{2, 6});
}

void errors() {
  static_assert(std::is_base_of_v<std::runtime_error, dc::error>);
  const dc::array<int, 1> a{1, 0};
  CHECK_THROWS(shape_error, dc::eval(a + dc::array<int, 1>{1, 2, 3}));
  CHECK_THROWS(bounds_error, a.at(2));
  CHECK_THROWS(domain_error, dc::eval(a / a));
  CHECK_THROWS(memory_error, dc::empty<float>({dc::index{1} << 58}));
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, members, making, random_values, views, operators, writing, devices,
             reports, errors);
}
