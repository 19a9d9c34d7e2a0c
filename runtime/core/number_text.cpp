#include "dotcast/runtime/core/number_text.hpp"

#include <charconv>

namespace dotcast::detail {

std::string format_number(dtype type, const void* number) {
  return visit(type, [&]<class T>(T) -> std::string {
    if constexpr (std::is_same_v<T, bool>) {
      return read_as<bool>(number) ? "true" : "false";
    } else {
      char text[32];
      return {text, std::to_chars(text, std::end(text), +read_as<T>(number)).ptr};
    }
  });
}

std::string join_complex(const std::string& real, const std::string& imag) {
  return real + (imag.starts_with('-') ? "" : "+") + imag + "i";
}

std::string name_of(element_type element) {
  const std::string real = name_of(element.real);
  return element.is_complex ? "complex<" + real + ">" : real;
}

}  // namespace dotcast::detail
