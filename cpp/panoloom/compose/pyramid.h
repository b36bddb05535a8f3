// Burt and Adelson's pyramid steps on patches. Node x of a level lies on node 2x of the finer one,
// and a patch is zero outside its rectangle.
#pragma once

#include "panoloom/compose/patch.h"

namespace panoloom {

// The nodes of the next coarser level that a rectangle reaches.
inline Rect Reach(const Rect& rect, int period) {
  const Rect coarse =
      Rect::Between(CeilDiv(rect.x - 2, 2), CeilDiv(rect.y - 2, 2),
                    FloorDiv(rect.Right() + 1, 2) + 1, FloorDiv(rect.Bottom() + 1, 2) + 1);
  return period > 0 && rect.width >= period ? Rect{0, coarse.y, period / 2, coarse.height} : coarse;
}

template <typename T>
Patch<T> Reduce(const Patch<T>& fine, const T& zero) {
  const Rect rect = Reach(fine.rect, fine.period);
  const Patch<T> padded =
      fine.Window({2 * rect.x - 2, 2 * rect.y - 2, 2 * rect.width + 3, 2 * rect.height + 3}, zero);
  const auto filter = [](const T* at, ptrdiff_t step) -> T {
    return (at[-2 * step] + at[2 * step] + 4.0F * (at[-step] + at[step]) + 6.0F * at[0]) * 0.0625F;
  };
  Patch<T> coarse(rect, fine.period / 2, zero);
  std::vector<T> line(padded.rect.width, zero);
  for (int y = rect.y; y < rect.Bottom(); ++y) {
    const T* row = padded.Row(2 * y);
    for (int x = 0; x < padded.rect.width; ++x) line[x] = filter(row + x, padded.rect.width);
    T* out = coarse.Row(y);
    for (int x = 0; x < rect.width; ++x) out[x] = filter(&line[2 * x + 2], 1);
  }
  return coarse;
}

template <typename T>
Patch<T> Expand(const Patch<T>& coarse, const Rect& rect, const T& zero) {
  const Patch<T> padded = coarse.Window(Reach(rect, 0), zero);
  // `at` is the coarse node on the fine one, or just before it.
  const auto filter = [](const T* at, ptrdiff_t step, int fine) -> T {
    if (fine % 2 != 0) return (at[0] + at[step]) * 0.5F;
    return (at[-step] + at[step] + 6.0F * at[0]) * 0.125F;
  };
  Patch<T> fine(rect, 2 * coarse.period, zero);
  std::vector<T> line(padded.rect.width, zero);
  for (int y = rect.y; y < rect.Bottom(); ++y) {
    const T* row = padded.Row(FloorDiv(y, 2));
    for (int x = 0; x < padded.rect.width; ++x) line[x] = filter(row + x, padded.rect.width, y);
    T* out = fine.Row(y);
    for (int x = rect.x; x < rect.Right(); ++x) {
      out[x - rect.x] = filter(&line[FloorDiv(x, 2) - padded.rect.x], 1, x);
    }
  }
  return fine;
}

}  // namespace panoloom
