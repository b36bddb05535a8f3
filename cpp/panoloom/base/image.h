// Pixels in memory. Everywhere in panoloom, pixel (0, 0) is the centre of the top-left pixel.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace panoloom {

struct Rgb {
  uint8_t r, g, b;
};

// The quotient rounded down, also for negative values. The divisor is positive.
constexpr int FloorDiv(int value, int divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int CeilDiv(int value, int divisor) { return -FloorDiv(-value, divisor); }
constexpr int RoundUp(int value, int step) { return CeilDiv(value, step) * step; }
constexpr int Modulo(int value, int period) { return value - FloorDiv(value, period) * period; }

struct Rect {
  int x = 0, y = 0, width = 0, height = 0;

  static Rect Between(int left, int top, int right, int bottom) {
    return {left, top, std::max(right - left, 0), std::max(bottom - top, 0)};
  }
  int Right() const { return x + width; }
  int Bottom() const { return y + height; }
  int64_t Area() const { return int64_t{width} * height; }
  bool Empty() const { return width <= 0 || height <= 0; }
  Rect Grown(int by) const { return {x - by, y - by, width + 2 * by, height + 2 * by}; }
  Rect Moved(int dx, int dy) const { return {x + dx, y + dy, width, height}; }
  Rect Meet(const Rect& other) const {
    return Between(std::max(x, other.x), std::max(y, other.y), std::min(Right(), other.Right()),
                   std::min(Bottom(), other.Bottom()));
  }
  // The smallest rectangle round both.
  Rect Join(const Rect& other) const {
    if (Empty()) return other;
    if (other.Empty()) return *this;
    return Between(std::min(x, other.x), std::min(y, other.y), std::max(Right(), other.Right()),
                   std::max(Bottom(), other.Bottom()));
  }
  bool operator==(const Rect&) const = default;
};

// Pixels that someone else owns.
template <typename T>
struct View {
  T* data = nullptr;
  int width = 0, height = 0;
  ptrdiff_t stride = 0;  // In pixels.

  T* Row(int y) const { return data + y * stride; }
  T& operator()(int x, int y) const { return Row(y)[x]; }
  Rect Bounds() const { return {0, 0, width, height}; }
  View Crop(const Rect& rect) const {
    return {Row(rect.y) + rect.x, rect.width, rect.height, stride};
  }
  operator View<const T>() const { return {data, width, height, stride}; }
};

// No kernel reads or writes further than this many elements past the end of a row.
inline constexpr int kRowSlack = 64;

// Zeroed pixels whose rows end in slack, so that kernels need no scalar tail.
template <typename T>
class Image {
 public:
  Image() = default;
  Image(int width, int height)
      : width_(width), height_(height), pixels_(static_cast<size_t>(Stride()) * height) {}

  int Width() const { return width_; }
  int Height() const { return height_; }
  ptrdiff_t Stride() const { return RoundUp(width_, 16) + kRowSlack; }
  Rect Bounds() const { return {0, 0, width_, height_}; }
  T* Row(int y) { return pixels_.data() + y * Stride(); }
  const T* Row(int y) const { return pixels_.data() + y * Stride(); }
  T& operator()(int x, int y) { return Row(y)[x]; }
  const T& operator()(int x, int y) const { return Row(y)[x]; }
  View<T> Mutable() { return {pixels_.data(), width_, height_, Stride()}; }
  operator View<const T>() const { return {pixels_.data(), width_, height_, Stride()}; }

 private:
  int width_ = 0, height_ = 0;
  std::vector<T> pixels_;
};

using PhotoView = View<const Rgb>;

// Brightness from 0 to 255, in steps of 1 / kGreyOne. Two values add without overflow.
using Grey = Image<int16_t>;
inline constexpr int kGreyOne = 64;

}  // namespace panoloom
