// A libFuzzer target for the .npy header parser. docs/development.md has the command.
#include "dotcast/runtime/io/npy_header.hpp"

#include <cstdint>
#include <cstdlib>

#include "dotcast/runtime/core/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace dotcast::detail;
  const npy_header header = parse_npy_header({reinterpret_cast<const char*>(data), size});
  if (header.data_offset > size) std::abort();
  if (header.shape.size() > max_rank) return 0;
  const npy_header again = parse_npy_header(format_npy_header(header.element, header.shape));
  if (again.shape != header.shape || again.element != header.element) std::abort();
  return 0;
} catch (const dotcast::io_error&) {
  return 0;
}
