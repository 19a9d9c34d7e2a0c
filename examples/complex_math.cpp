// Complex functions, four of them from one kernel.
#include <iostream>

#include "command_line.hpp"

namespace {

void example(const arguments& given) {
  require(given.empty(), "Usage: complex_math");
  const dc::array<dc::complex<double>, 1> z{{1, -1}, {-4, 0}, {-4, -0.0}};
  const auto functions = [](auto w) {
    return std::tuple(sin(w), log(w), sqrt(w), abs(exp(w) / w));
  };
  const auto [sine, logarithm, root, size] = dc::eval(dc::broadcast(functions, z));
  std::cout.precision(8);
  std::cout << "z            " << z << "\nsin(z)       " << sine << "\nlog(z)       " << logarithm
            << "\nsqrt(z)      " << root << "\n|exp(z) / z| " << size << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
