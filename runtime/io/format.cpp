#include "dotcast/runtime/io/format.hpp"

#include <sstream>
#include <vector>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/core/number_text.hpp"
#include "dotcast/runtime/engines/copy.hpp"

namespace dotcast::detail {
namespace {

constexpr index most_shown_whole = 1000;
constexpr index shown_at_each_end = 3;

class array_writer {
 public:
  array_writer(std::ostream& out, const operand& array)
      : out_(out), array_(array), is_large_(size_of(array.layout.shape) > most_shown_whole) {}

  void write(std::size_t axis, index offset) {
    const std::size_t rank = array_.layout.shape.size();
    if (rank == 0) return write_run(offset, 1, 0);
    const index length = array_.layout.shape[axis];
    const index stride = array_.layout.strides[axis];
    const std::string separator = axis + 1 == rank ? ", "
                                                   : text(",", std::string(rank - axis - 1, '\n'),
                                                          std::string(axis + 1, ' '));
    const auto write_range = [&](index start, index stop) {
      if (axis + 1 == rank) return write_run(offset + start * stride, stop - start, stride);
      for (index i = start; i < stop; ++i) {
        if (i > start) out_ << separator;
        write(axis + 1, offset + i * stride);
      }
    };
    out_ << '[';
    if (is_large_ && length > 2 * shown_at_each_end) {
      write_range(0, shown_at_each_end);
      out_ << separator << "..." << separator;
      write_range(length - shown_at_each_end, length);
    } else {
      write_range(0, length);
    }
    out_ << ']';
  }

 private:
  void write_run(index offset, index count, index stride) {
    const int size = array_.element.size;
    operand run = array_;
    run.layout = {{&count, 1}, {&stride, 1}, offset};
    std::vector<std::byte> elements(static_cast<std::size_t>(count * size));
    copy_to_host("print", run, elements.data());
    for (index i = 0; i < count; ++i) {
      const std::byte* element = elements.data() + i * size;
      if (i > 0) out_ << ", ";
      out_ << (array_.element.is_complex
                   ? join_complex(real_text(element), real_text(element + size / 2))
                   : real_text(element));
    }
  }

  std::string real_text(const void* number) const {
    std::ostringstream text;
    text.copyfmt(out_);
    visit(array_.element.real, [&]<class T>(T) {
      if constexpr (std::is_same_v<T, bool>) {
        text << std::boolalpha << read_as<bool>(number);
      } else {
        text << +read_as<T>(number);
      }
    });
    return text.str();
  }

  std::ostream& out_;
  const operand& array_;
  bool is_large_;
};

}  // namespace

void write_array(std::ostream& out, const operand& array) {
  if (size_of(array.layout.shape) == 0) {
    out << "[]";
    return;
  }
  array_writer(out, array).write(0, array.layout.offset);
}

void write_shape(std::ostream& out, shape_view shape) { out << to_string(shape); }

}  // namespace dotcast::detail
