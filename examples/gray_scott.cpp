// Grows a coral pattern by a periodic stencil, and writes its picture.
#include "gray_scott.hpp"

namespace {

void example(const arguments& given) {
  require(given.size() <= 3, "Usage: gray_scott [IMAGE.pgm [SIDE [STEPS]]]");
  gray_scott::cells now = gray_scott::seeded(count_at(given, 1, 384));
  gray_scott::cells next = dc::copy(now);
  for (dc::index left = count_at(given, 2, 15'000); left > 0; --left) {
    dc::assign(next, gray_scott::stepped(now));
    std::swap(now, next);
  }
  gray_scott::show(now, given.empty() ? "gray_scott.pgm" : given[0]);
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
