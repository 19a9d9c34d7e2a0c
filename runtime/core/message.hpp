// Builds error messages. For compiled files only, to keep <sstream> out of users' builds.
#pragma once

#include <sstream>
#include <string>

#include "dotcast/runtime/core/error.hpp"

namespace dotcast::detail {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

template <class Error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* operation, const Parts&... parts) {
  throw Error(text("dotcast::", operation, ": ", parts...));
}

}  // namespace dotcast::detail
