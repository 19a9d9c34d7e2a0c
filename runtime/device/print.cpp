#include "dotcast/runtime/device/print.hpp"

#include <cstdio>
#include <string>

#include "dotcast/runtime/core/number_text.hpp"

namespace dotcast::detail {
namespace {

class line_reader {
 public:
  explicit line_reader(const std::byte* start) : next_(start) {}

  const std::byte* position() const { return next_; }

  /// Values beyond the last "{}" follow the text, so that none is lost.
  std::string read_line() {
    const std::string format = read_value();
    std::string line;
    std::size_t done = 0;
    const std::size_t length = format.size() - (format.ends_with('\n') ? 1 : 0);
    while (!take(print_tag::end)) {
      const std::size_t hole = std::min(format.find("{}", done), length);
      line += format.substr(done, hole - done) + (hole == length ? " " : "");
      line += read_value();
      done = std::min(hole + 2, length);
    }
    return line + format.substr(done, length - done) + '\n';
  }

 private:
  bool take(print_tag tag) {
    const bool is_next = static_cast<print_tag>(*next_) == tag;
    if (is_next) ++next_;
    return is_next;
  }

  std::string read_value() {
    if (take(print_tag::text)) {
      std::string text = reinterpret_cast<const char*>(next_);
      next_ += text.size() + 1;
      return text;
    }
    if (take(print_tag::complex)) {
      const std::string real = read_value();
      return join_complex(real, read_value());
    }
    if (take(print_tag::list)) {
      std::string items;
      while (!take(print_tag::end)) items += (items.empty() ? "" : ", ") + read_value();
      return "[" + items + "]";
    }
    const auto type = static_cast<dtype>(*next_);
    const std::byte* number = next_ + 1;
    next_ = number + bytes_of(type);
    return format_number(type, number);
  }

  const std::byte* next_;
};

}  // namespace

void write_printed(std::span<const std::byte> lines, unsigned long long lines_dropped) {
  std::string text;
  line_reader reader(lines.data());
  while (reader.position() != lines.data() + lines.size()) text += reader.read_line();
  if (lines_dropped > 0) {
    text += "dotcast::print: output was cut at " + std::to_string(print_capacity >> 20) + " MiB; " +
            std::to_string(lines_dropped) + " more lines were dropped.\n";
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
}

}  // namespace dotcast::detail
