#include "dotcast/runtime/io/file.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>

#include "dotcast/runtime/core/message.hpp"

namespace dotcast::detail {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded) {
  if (!succeeded) throw io_error(std::generic_category().message(errno) + ".");
}

std::unique_ptr<std::FILE, file_closer> open(const fs::path& path, const char* mode) {
  std::unique_ptr<std::FILE, file_closer> file(std::fopen(path.c_str(), mode));
  require(file != nullptr);
  return file;
}

void write(std::FILE* file, std::initializer_list<std::string_view> pieces) {
  for (const std::string_view piece : pieces) {
    require(piece.empty() || std::fwrite(piece.data(), piece.size(), 1, file) == 1);
  }
  require(std::fflush(file) == 0);
}

}  // namespace

input_file::input_file(const std::string& path) {
  std::error_code problem;
  const fs::file_status status = fs::status(path, problem);
  if (problem) throw io_error(problem.message() + ".");
  if (!fs::is_regular_file(status)) {
    throw io_error(fs::is_directory(status) ? "it is a directory." : "it is not a regular file.");
  }
  file_ = open(path, "rb");
  size_ = fs::file_size(path, problem);
  if (problem) throw io_error(problem.message() + ".");
}

void input_file::read(std::size_t offset, void* to, std::size_t bytes) const {
  if (bytes == 0) return;
  require(fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) == 0);
  if (std::fread(to, bytes, 1, file_.get()) == 1) return;
  require(std::ferror(file_.get()) == 0);
  throw io_error("the file was cut short while it was being read.");
}

void replace_file(const std::string& path, std::initializer_list<std::string_view> pieces) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  // A device or a pipe cannot be replaced, and a directory gets its error from fopen.
  if (fs::exists(old) && !fs::is_regular_file(old)) return write(open(path, "wb").get(), pieces);

  const fs::path target = fs::exists(old) ? fs::canonical(path, ignored) : fs::path(path);
  if (fs::exists(old)) require(access(target.c_str(), W_OK) == 0);
  const fs::path draft = target.parent_path() / text(".dotcast-", std::random_device()(), ".tmp");
  const auto file = open(draft, "wbx");
  try {
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
    write(file.get(), pieces);
    require(fsync(fileno(file.get())) == 0);
    require(std::rename(draft.c_str(), target.c_str()) == 0);
  } catch (const io_error&) {
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace dotcast::detail
