// Copies between layouts and between devices.
#pragma once

#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

/// Dense memory for the elements of another array.
class temporary {
 public:
  temporary(const operand& like, device where)
      : element_(like.element),
        shape_(like.layout.shape),
        storage_(allocate("copy", where, shape_, static_cast<std::size_t>(element_.size))) {
    fill_row_major(shape_, strides_);
  }

  /// Puts the axes in the order that `model` has in memory.
  void follow(const layout_view& model);

  operand as_operand() const { return {element_, {shape_, strides_}, storage_.get()}; }
  const std::shared_ptr<buffer>& storage() const { return storage_; }

 private:
  element_type element_;
  shape_view shape_;
  std::array<index, max_rank> strides_{};
  std::shared_ptr<buffer> storage_;
};

/// Copies between arrays of one shape and type on one device, which do not overlap.
void copy_elements(const operand& from, const operand& to);

/// Waits, and copies an array to the host in row-major order.
void copy_to_host(const char* operation, const operand& from, void* to);

/// The elements of an array in new row-major memory on `where`.
std::shared_ptr<buffer> copy_to_device(const operand& from, device where);

}  // namespace dotcast::detail
