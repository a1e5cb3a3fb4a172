// Pictures, written as PNG with no compression.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace demo {

// Red, green and blue, each from 0 to 1.
using Colour = std::array<double, 3>;

inline Colour blend(Colour from, Colour to, double share) {
  for (int i = 0; i < 3; i++) from[i] += share * (to[i] - from[i]);
  return from;
}

// The colour at `value`, from 0 to 1, among evenly spaced `stops`. A NaN gets the first.
inline Colour ramp(const std::vector<Colour> &stops, double value) {
  const double at = (value > 0 ? std::min(value, 1.0) : 0) * (stops.size() - 1);
  const size_t low = std::min(size_t(at), stops.size() - 2);
  return blend(stops[low], stops[low + 1], at - low);
}

// It starts white. Row 0 is on top.
class Image {
public:
  Image(int width, int height) : width_(width), height_(height), rows_(height * row_bytes(), '\xff') {
    for (int y = 0; y < height; y++) rows_[y * row_bytes()] = 0; // The row has no filter.
  }

  void set(int x, int y, Colour colour) {
    for (int i = 0; i < 3; i++)
      rows_[y * row_bytes() + 1 + 3 * x + i] = int(255 * std::clamp(colour[i], 0.0, 1.0) + 0.5);
  }

  void save_png(const std::string &path) const {
    const std::string eight_bit_rgb{8, 2, 0, 0, 0};
    std::ofstream file(path, std::ios::binary);
    file << "\x89PNG\r\n\x1a\n"
         << chunk("IHDR" + big_endian(width_) + big_endian(height_) + eight_bit_rgb)
         << chunk("IDAT" + zlib_stream(rows_)) << chunk("IEND");
    if (!file.flush()) throw std::runtime_error("cannot write " + path);
  }

private:
  size_t row_bytes() const { return 1 + 3 * size_t(width_); }

  static std::string big_endian(uint32_t n) { return {char(n >> 24), char(n >> 16), char(n >> 8), char(n)}; }

  // Puts the length before a chunk's name and data, and the CRC after them.
  static std::string chunk(const std::string &bytes) {
    uint32_t crc = ~0u;
    for (unsigned char byte : bytes) {
      crc ^= byte;
      for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return big_endian(bytes.size() - 4) + bytes + big_endian(~crc);
  }

  // Stored blocks, followed by their Adler checksum.
  static std::string zlib_stream(const std::string &bytes) {
    std::string stream = "\x78\x01";
    for (size_t start = 0; start < bytes.size(); start += 0xffff) {
      const size_t n = std::min<size_t>(0xffff, bytes.size() - start);
      stream += {char(start + n == bytes.size()), char(n), char(n >> 8), char(~n), char(~n >> 8)};
      stream.append(bytes, start, n);
    }
    uint32_t low = 1, high = 0;
    for (unsigned char byte : bytes) low = (low + byte) % 65521, high = (high + low) % 65521;
    return stream + big_endian(high << 16 | low);
  }

  int width_, height_;
  std::string rows_;
};

} // namespace demo
