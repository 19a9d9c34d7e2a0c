#include <nlohmann/json.hpp>

#include "support/test.hpp"

using nlohmann::json;

TEST_CASE("explain reports the program, the layouts and the bytes, and runs nothing") {
  const auto x = dc::empty<float>({64, 32});
  const auto across = dc::empty<float>({1, 32});
  json report;
  const auto used = counted([&] { report = json::parse(dc::explain(tanh(x * across)).json()); });
  CHECK(used.kernels + used.allocations == 0);
  CHECK(report["shape"] == json{64, 32});
  CHECK(report["inputs"][0]["strides"] == json{32, 1});
  CHECK(report["program"].size() == 4);
  CHECK(report["program"][3]["intrinsic"] == (on_gpu() ? "tanhf" : "vector tanhf"));
  CHECK(report["bytes_moved"] == 4 * (2 * 64 * 32 + 32));
  CHECK(report["temporary"] == false);
  CHECK(report["kernel"].contains("registers") == on_gpu());
}

TEST_CASE("explain names a temporary, and why operands are tiled") {
  const auto x = dc::empty<float>({64, 64});
  const std::string report = dc::explain(x, x + dc::transpose(x)).text();
  CHECK(report.find("temporary: yes") != std::string::npos);
  CHECK(report.find("disagree on their fastest axis") != std::string::npos);
}

GPU_TEST_CASE("logloss runs on the contiguous kernel, without local memory") {
  const auto x = dc::empty<float>({150'001});
  const json kernel = json::parse(dc::explain(dc::broadcast(logloss, x, x)).json())["kernel"];
  CHECK(kernel["name"] == "contiguous");
  CHECK(kernel["local_bytes"] == 0);
  CHECK(kernel["occupancy"] > 0.4);
}
