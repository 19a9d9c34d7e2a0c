#include "dotcast/runtime/io/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "dotcast/runtime/core/message.hpp"

namespace dotcast::detail {
namespace {

/// NumPy's code for a type, without the byte order.
std::string type_code(element_type element) {
  const char kind = element.is_complex                ? 'c'
                    : is_floating(element.real)       ? 'f'
                    : is_signed_integer(element.real) ? 'i'
                    : element.real == dtype::boolean  ? 'b'
                                                      : 'u';
  return text(kind, element.size);
}

element_type element_for(std::string_view code) {
  for (int i = 0; i < static_cast<int>(dtype::object); ++i) {
    const auto real = static_cast<dtype>(i);
    if (real == dtype::bf16) continue;
    const element_type plain{real, false, bytes_of(real)};
    const element_type pair{real, true, 2 * bytes_of(real)};
    if (code == type_code(plain)) return plain;
    if (real >= dtype::f32 && code == type_code(pair)) return pair;
  }
  const char kind = code.empty() ? '?' : code[0];
  const char* holds = kind == 'U' || kind == 'S'   ? "text, not numbers"
                      : kind == 'O'                ? "pickled Python objects, not numbers"
                      : kind == 'M' || kind == 'm' ? "dates or times, not numbers"
                                                   : "a type that dotcast does not have";
  throw io_error(text("it holds ", holds, " (dtype '", code.substr(0, 16), "')."));
}

class dictionary_parser {
 public:
  explicit dictionary_parser(std::string_view source) : rest_(source) {}

  npy_header parse() {
    npy_header header;
    std::set<std::string_view> keys;
    expect("{");
    while (!take("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (!keys.insert(key).second) refuse("each key once");
      read_value(key, header);
      if (!take(",") && !peek("}")) refuse("',' or '}'");
    }
    if (keys.size() != 3) refuse("'descr', 'fortran_order' and 'shape'");
    return header;
  }

 private:
  [[noreturn]] static void refuse(std::string_view expected) {
    throw io_error(text("its header is damaged: expected ", expected, "."));
  }

  bool peek(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.starts_with(word);
  }

  bool take(std::string_view word) {
    const bool is_next = peek(word);
    if (is_next) rest_.remove_prefix(word.size());
    return is_next;
  }

  void expect(std::string_view word) {
    if (!take(word)) refuse(text("'", word, "'"));
  }

  std::string_view quoted() {
    const char quote = take("'") ? '\'' : take("\"") ? '"' : '\0';
    const std::size_t length = rest_.find(quote);
    if (quote == '\0' || length == std::string_view::npos) refuse("a quoted name");
    const std::string_view inside = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return inside;
  }

  void read_value(std::string_view key, npy_header& header) {
    if (key == "descr") {
      if (peek("[")) throw io_error("it holds records. Save each field as an array of its own.");
      std::string_view code = quoted();
      header.is_big_endian = code.starts_with('>');
      if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
      header.element = element_for(code);
    } else if (key == "fortran_order") {
      header.is_fortran_order = take("True");
      if (!header.is_fortran_order) expect("False");
    } else if (key == "shape") {
      expect("(");
      while (!take(")")) header.shape.push_back(length());
    } else {
      refuse("'descr', 'fortran_order' or 'shape'");
    }
  }

  index length() {
    index value = 0;
    const auto [end, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (problem != std::errc() || value < 0) refuse("a length from 0 to 2^63 - 1");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    take("L");  // Python 2 wrote long integers so.
    if (!take(",") && !peek(")")) refuse("',' or ')'");
    return value;
  }

  std::string_view rest_;
};

}  // namespace

npy_header parse_npy_header(std::string_view start) {
  if (start.empty()) throw io_error("the file is empty.");
  if (start.starts_with("PK")) {
    throw io_error(
        "it is a zip archive such as an .npz. Unzip it, and load one of the .npy files inside.");
  }
  if (!start.starts_with(npy_magic.substr(0, start.size()))) {
    throw io_error("it is not a .npy file. Write one with numpy.save.");
  }
  const auto byte = [&](std::size_t position) -> std::size_t {
    if (position >= start.size()) throw io_error("the file is cut short within its header.");
    return static_cast<unsigned char>(start[position]);
  };
  const std::size_t version = byte(6);
  if (version < 1 || version > 3) {
    throw io_error(text("it has format version ", version, "; versions 1 to 3 can be read."));
  }
  const std::size_t prefix = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t position = prefix; position-- > 8;) length = length << 8 | byte(position);
  if (prefix + length > max_npy_header) {
    throw io_error(
        text("its header claims ", length, " bytes; the limit is ", max_npy_header, "."));
  }
  byte(prefix + length - 1);
  npy_header header = dictionary_parser(start.substr(prefix, length)).parse();
  header.data_offset = prefix + length;
  return header;
}

std::string format_npy_header(element_type element, shape_view shape) {
  std::string lengths = to_string(shape);
  if (shape.size() == 1) lengths = text("(", shape[0], ",)");
  std::string dictionary = text("{'descr': '", element.size == 1 ? '|' : '<', type_code(element),
                                "', 'fortran_order': False, 'shape': ", lengths, ", }");
  // NumPy starts the elements on a multiple of 64 bytes.
  constexpr index prefix = 10;
  const index length = round_up(prefix + std::ssize(dictionary) + 1, 64) - prefix;
  dictionary.resize(static_cast<std::size_t>(length) - 1, ' ');
  return text(npy_magic, '\1', '\0', static_cast<char>(length % 256),
              static_cast<char>(length / 256), dictionary, '\n');
}

}  // namespace dotcast::detail
