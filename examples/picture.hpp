// Writes a grey picture, in the PGM format that most viewers open.
#pragma once

#include <fstream>

#include "command_line.hpp"

inline void write_picture(const std::string& path, const dc::array<std::uint8_t, 2>& shades) {
  const auto [height, width] = shades.shape();
  const std::vector<std::uint8_t> pixels = shades.to_vector();
  std::ofstream image(path, std::ios::binary);
  image << "P5\n" << width << ' ' << height << "\n255\n";
  image.write(reinterpret_cast<const char*>(pixels.data()), std::ssize(pixels));
  if (!image.flush()) throw std::runtime_error("Cannot write " + path + ".");
  std::printf("Wrote %s, %ld x %ld\n", path.c_str(), width, height);
}
