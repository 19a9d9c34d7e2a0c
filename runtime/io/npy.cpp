#include "dotcast/runtime/io/npy.hpp"

#include <algorithm>
#include <bit>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/core/number_text.hpp"
#include "dotcast/runtime/engines/copy.hpp"
#include "dotcast/runtime/io/file.hpp"
#include "dotcast/runtime/io/npy_header.hpp"
#include "dotcast/runtime/math/exact.hpp"

namespace dotcast::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

void check_header(const npy_header& header, element_type wanted, std::size_t rank,
                  std::size_t file_size) {
  if (header.shape.size() != rank) {
    throw io_error(text("it has rank ", header.shape.size(), ", with shape ",
                        to_string(header.shape), ", but rank ", rank, " was asked for."));
  }
  if ((header.element.is_complex && !wanted.is_complex) ||
      (is_floating(header.element.real) && !is_floating(wanted.real))) {
    throw io_error(text("it holds ", name_of(header.element), ", which ", name_of(wanted),
                        " cannot hold. Load it as it is, and convert with dc::cast or real()."));
  }
  const auto present = static_cast<long double>(file_size - header.data_offset);
  long double claimed = header.element.size;
  long double reach = 16;
  for (const index length : header.shape) {
    claimed *= static_cast<long double>(length);
    reach *= static_cast<long double>(std::max<index>(length, 1));
  }
  if (claimed > present || reach >= 0x1p63L) {
    throw io_error(text("the file is cut short, or its header is wrong: shape ",
                        to_string(header.shape), " of ", name_of(header.element),
                        " needs more than the ", file_size - header.data_offset,
                        " bytes that follow the header."));
  }
}

void make_native(const npy_header& header, std::byte* data, index count) {
  const int size = bytes_of(header.element.real);
  std::byte* const end = data + count * header.element.size;
  if (header.is_big_endian) {
    for (std::byte* number = data; number != end; number += size)
      std::reverse(number, number + size);
  }
  if (header.element.real == dtype::boolean) {
    std::transform(data, end, data, [](std::byte flag) { return std::min(flag, std::byte{1}); });
  }
}

/// A floating type may round a value, and bool tells whether it is 0. Nothing wraps or overflows.
template <class From, class To>
bool has_survived(From stored, To converted) {
  if constexpr (std::is_integral_v<To>) {
    return std::is_same_v<To, bool> || is_equal(stored, converted);
  } else {
    return !std::isinf(static_cast<double>(converted)) || std::isinf(static_cast<double>(stored));
  }
}

/// Writes `count` real numbers, `spacing` apart.
void convert(dtype from_type, const std::byte* from, dtype to_type, std::byte* to, index count,
             index spacing) {
  visit(from_type, [&]<class From>(From) {
    visit(to_type, [&]<class To>(To) {
      for (index i = 0; i < count; ++i) {
        const From stored = reinterpret_cast<const From*>(from)[i];
        const To converted = convert_number<To>(stored);
        if (!has_survived(stored, converted)) {
          throw io_error(text("it holds the ", name_of(from_type), " ",
                              format_number(from_type, &stored), ", which ", name_of(to_type),
                              " cannot hold. Load it as it is, and convert with dc::cast."));
        }
        reinterpret_cast<To*>(to)[i * spacing] = converted;
      }
    });
  });
}

/// The file's elements in its own order. They are converted in pieces, to need no second copy.
std::shared_ptr<buffer> read_elements(const input_file& file, const npy_header& header,
                                      element_type wanted) {
  auto elements = allocate("load", cpu, header.shape, static_cast<std::size_t>(wanted.size));
  const element_type stored = header.element;
  const index count = size_of(header.shape);
  const index piece_size = std::min<index>(count, 1 << 16);
  const buffer piece(cpu, static_cast<std::size_t>(piece_size * stored.size));
  for (index done = 0; done < count; done += piece_size) {
    const index now = std::min(piece_size, count - done);
    std::byte* to = elements->data() + done * wanted.size;
    std::byte* raw = stored == wanted ? to : piece.data();
    file.read(header.data_offset + static_cast<std::size_t>(done * stored.size), raw,
              static_cast<std::size_t>(now * stored.size));
    make_native(header, raw, now);
    if (stored == wanted) continue;
    const bool gains_imaginary = wanted.is_complex && !stored.is_complex;
    if (gains_imaginary) std::fill_n(to, now * wanted.size, std::byte{0});
    convert(stored.real, raw, wanted.real, to, stored.is_complex ? 2 * now : now,
            gains_imaginary ? 2 : 1);
  }
  return elements;
}

}  // namespace

std::shared_ptr<buffer> load_npy(const std::string& path, element_type wanted,
                                 std::span<index> shape, device where) try {
  const input_file file(path);
  std::string start(std::min(file.size(), max_npy_header), '\0');
  file.read(0, start.data(), start.size());
  const npy_header header = parse_npy_header(start);
  check_header(header, wanted, shape.size(), file.size());
  std::ranges::copy(header.shape, shape.begin());
  auto elements = read_elements(file, header, wanted);
  if (!header.is_fortran_order && !where.is_gpu()) return elements;

  std::vector<index> lengths = header.shape;
  std::vector<index> strides(shape.size());
  if (header.is_fortran_order) std::ranges::reverse(lengths);
  fill_row_major(lengths, strides);
  if (header.is_fortran_order) std::ranges::reverse(strides);
  return copy_to_device({wanted, {shape, strides}, elements.get()}, where);
} catch (const io_error& cause) {
  fail<io_error>("load", "cannot load ", path, ": ", cause.what());
}

void save_npy(const std::string& path, const operand& array) try {
  const bool is_ready =
      array.storage != nullptr && !array.storage->where().is_gpu() && is_row_major(array.layout);
  const auto copy = is_ready ? nullptr : copy_to_device(array, cpu);
  const std::byte* data =
      is_ready ? array.data() + array.layout.offset * array.element.size : copy->data();
  const auto bytes = static_cast<std::size_t>(size_of(array.layout.shape) * array.element.size);
  replace_file(path, {format_npy_header(array.element, array.layout.shape),
                      {reinterpret_cast<const char*>(data), bytes}});
} catch (const io_error& cause) {
  fail<io_error>("save", "cannot save ", path, ": ", cause.what());
}

}  // namespace dotcast::detail
