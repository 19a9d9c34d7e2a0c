// A growing array for constant evaluation, where std::vector costs several times as much.
#pragma once

#include <utility>

namespace dotcast::detail {

template <class T>
class list {
 public:
  constexpr list() = default;

  /// Of zeros, which take the compiler no loop.
  constexpr explicit list(int size) : items_(new T[size + 1]()), size_(size), room_(size + 1) {}

  constexpr list(int size, const T& value) : items_(new T[size + 1]), size_(size), room_(size + 1) {
    for (int i = 0; i < size; ++i) items_[i] = value;
  }

  constexpr list(list&& other) noexcept
      : items_(std::exchange(other.items_, nullptr)), size_(other.size_), room_(other.room_) {}

  constexpr list& operator=(list&& other) noexcept {
    std::swap(items_, other.items_);
    size_ = other.size_;
    room_ = other.room_;
    return *this;
  }

  constexpr ~list() {
    if (items_ != nullptr) delete[] items_;
  }

  constexpr int size() const { return size_; }
  constexpr T& operator[](int i) const { return items_[i]; }
  constexpr T* begin() const { return items_; }
  constexpr T* end() const { return size_ == 0 ? items_ : items_ + size_; }

  constexpr void push(T item) {
    if (size_ == room_) grow();
    items_[size_++] = item;
  }

  constexpr T pop() { return items_[--size_]; }

  constexpr bool operator==(const list& other) const {
    bool is_equal = size_ == other.size_;
    for (int i = 0; i < size_ && is_equal; ++i) is_equal = items_[i] == other.items_[i];
    return is_equal;
  }

 private:
  constexpr void grow() {
    room_ = 2 * room_ + 8;
    T* larger = new T[room_];
    for (int i = 0; i < size_; ++i) larger[i] = items_[i];
    if (items_ != nullptr) delete[] items_;
    items_ = larger;
  }

  T* items_ = nullptr;
  int size_ = 0;
  int room_ = 0;
};

}  // namespace dotcast::detail
