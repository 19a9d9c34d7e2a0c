// The exceptions that dotcast throws.
#pragma once

#include <stdexcept>

namespace dotcast {

struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Shapes that do not fit each other, or a shape that cannot exist.
struct shape_error : error {
  using error::error;
};

/// An index, range, axis or label outside its extent.
struct bounds_error : error {
  using error::error;
};

/// A value that the operation is not defined for.
struct domain_error : error {
  using error::error;
};

/// An expression was evaluated after an array that it reads was written.
struct stale_error : error {
  using error::error;
};

/// A device is absent, differs between operands, or reported a failure.
struct device_error : error {
  using error::error;
};

struct memory_error : error {
  using error::error;
};

struct io_error : error {
  using error::error;
};

}  // namespace dotcast
