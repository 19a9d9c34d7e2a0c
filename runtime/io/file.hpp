// Files that report every failure as an io_error with its cause.
#pragma once

#include <cstddef>
#include <cstdio>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

namespace dotcast::detail {

struct file_closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

class input_file {
 public:
  explicit input_file(const std::string& path);

  std::size_t size() const { return size_; }
  void read(std::size_t offset, void* to, std::size_t bytes) const;

 private:
  std::unique_ptr<std::FILE, file_closer> file_;
  std::size_t size_ = 0;
};

/// Writes beside the file and then renames, so that readers see the old content or the new.
void replace_file(const std::string& path, std::initializer_list<std::string_view> pieces);

}  // namespace dotcast::detail
