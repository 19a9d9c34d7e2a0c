#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "support/test.hpp"

namespace fs = std::filesystem;

namespace {

struct scratch_folder {
  fs::path path = fs::temp_directory_path() / ("dotcast-test-" + std::to_string(getpid()));

  scratch_folder() { fs::create_directories(path); }
  ~scratch_folder() { fs::remove_all(path); }

  std::string holding(const std::string& bytes) const {
    std::ofstream(path / "a.npy", std::ios::binary) << bytes;
    return path / "a.npy";
  }
};

std::string bytes_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string sample(const std::string& name) { return data_file("npy/" + name + ".npy"); }

std::string with_header(const std::string& dictionary, char version = 1) {
  return std::string("\x93NUMPY") + version + '\0' + static_cast<char>(dictionary.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + dictionary;
}

}  // namespace

TEST_CASE("every numeric file that NumPy wrote loads") {
  const list counting{0, 1, 2, 3, 4, 5};
  for (const char* name : {"f2", "f4", "f4_fortran", "f4_version2", "f8_big_endian", "i8", "u1"}) {
    CAPTURE(name);
    const auto loaded = dc::load<double, 2>(sample(name));
    CHECK(shape_of(loaded) == lengths{2, 3});
    CHECK(values(loaded) == counting);
  }
  CHECK(values(dc::load<bool, 2>(sample("bool"))) == list{0, 0, 0, 1, 1, 1});
  CHECK(dc::load<dc::complex<double>, 2>(sample("c8")).at(1, 2) == 5);
  CHECK(dc::load<dc::complex<float>, 2>(sample("u1")).at(1, 1) == 4);
  CHECK(dc::load<float, 0>(sample("rank0")).at() == 2.5F);
  CHECK(shape_of(dc::load<double, 2>(sample("empty"))) == lengths{0, 3});
  const scratch_folder folder;
  const std::string third =
      with_header("{\"shape\":(1L,),'fortran_order':False,'descr':'>i2'}", 3) + "\1\2";
  CHECK(dc::load<int, 1>(folder.holding(third)).at(0) == 258);
}

TEST_CASE("save writes the bytes that NumPy writes") {
  const scratch_folder folder;
  const std::string path = folder.path / "a.npy";
  const auto check_same = [&]<class T, int Rank>(const dc::array<T, Rank>& a, const char* name) {
    dc::save(path, a);
    CHECK_MESSAGE(bytes_of(path) == bytes_of(sample(name)), name);
  };
  check_same(dc::transpose(dc::array<float, 2>{{0, 3}, {1, 4}, {2, 5}}), "f4");
  check_same(dc::load<dc::half, 2>(sample("u1")), "f2");
  check_same(dc::load<std::int64_t, 2>(sample("u1")), "i8");
  check_same(dc::load<bool, 2>(sample("bool")), "bool");
  check_same(dc::load<dc::complex<float>, 2>(sample("c8")), "c8");
  dc::save(path, dc::load<std::int64_t, 1>(data_file("cancer_labels.npy")));
  CHECK(bytes_of(path) == bytes_of(data_file("cancer_labels.npy")));
}

TEST_CASE("a file that cannot be loaded gives its cause, and allocates nothing") {
  const scratch_folder folder;
  const std::string whole = bytes_of(sample("f4"));
  const auto load = [&](const std::string& bytes) {
    return dc::load<float, 2>(folder.holding(bytes));
  };
  const auto used = counted([&] {
    CHECK_ERROR(io_error, "No such file", dc::load<float, 1>("absent.npy"));
    CHECK_ERROR(io_error, "directory", dc::load<float, 1>(folder.path));
    CHECK_ERROR(io_error, "rank 2, with shape (2, 3)", dc::load<float, 1>(sample("f4")));
    CHECK_ERROR(io_error, "holds float", dc::load<int, 2>(sample("f4")));
    CHECK_ERROR(io_error, "holds complex", dc::load<float, 2>(sample("c8")));
    CHECK_ERROR(io_error, "text", dc::load<float, 2>(sample("text")));
    CHECK_ERROR(io_error, "objects",
                load(with_header("{'descr': '|O', 'fortran_order': False, 'shape': (1, 1)}")));
    CHECK_ERROR(io_error, "records", load(with_header("{'descr': [('x', '<f4')]}")));
    CHECK_ERROR(io_error, ".npz", load("PK\3\4 and so on"));
    CHECK_ERROR(io_error, "not a .npy", load("1,2,3\n"));
    CHECK_ERROR(io_error, "empty", load(""));
    CHECK_ERROR(
        io_error, "needs more",
        load(with_header(
            "{'descr': '<f4', 'fortran_order': False, 'shape': (4000000000, 9000000000)}")));
    for (std::size_t length = 1; length < whole.size(); ++length)
      CHECK_ERROR(io_error, "cut short", load(whole.substr(0, length)));
  });
  CHECK(used.allocations == 0);
}

TEST_CASE("a failed save leaves the old file whole") {
  const scratch_folder folder;
  const std::string path = folder.holding("old");
  const auto large = dc::from(std::vector<float>(100'000));
  CHECK_ERROR(io_error, "No space", dc::save("/dev/full", large));

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{4096, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::string message;
  try {
    dc::save(path, large);
  } catch (const dc::io_error& problem) {
    message = problem.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  CHECK(message.find("too large") != std::string::npos);
  CHECK(bytes_of(path) == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);
}
