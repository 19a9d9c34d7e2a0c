// Arguments and errors, as all the examples handle them.
#pragma once

#include <charconv>
#include <cstdio>
#include <dotcast/dotcast.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace dc = dotcast;

using arguments = std::vector<std::string>;

/// The positive whole number at `position`, or `otherwise` if there are fewer arguments.
inline dc::index count_at(const arguments& given, std::size_t position, dc::index otherwise) {
  if (position >= given.size()) return otherwise;
  const std::string& text = given[position];
  dc::index count = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1) {
    throw std::invalid_argument("\"" + text + "\" is not a positive whole number.");
  }
  return count;
}

inline void require(bool holds, const char* usage) {
  if (!holds) throw std::invalid_argument(usage);
}

/// Runs an example, and turns an error into a message and an exit status.
inline int run_example(void (*example)(const arguments&), int argc, char** argv) {
  try {
    example({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
  }
}
