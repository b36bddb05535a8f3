// Divides a scene of any shape into zones of about one size, for a smooth field over it. A ring and
// a pole need no special care.
#pragma once

#include <span>
#include <vector>

#include "panoloom/base/maths.h"

namespace panoloom {

class Zones {
 public:
  // The zones lie about `spacing` apart, or further if that would take more than `most`. There
  // must be at least one place.
  Zones(std::span<const Vec3> places, double spacing, int most);

  int Count() const { return static_cast<int>(centres_.size()); }
  // By the place's number. Every zone has a place.
  int ZoneOf(size_t place) const { return zones_[place]; }
  bool Touch(int a, int b) const;
  // A smooth mean of the values, one for each zone, round any place.
  double Interpolate(const Eigen::VectorXd& values, const Vec3& place) const;

 private:
  std::vector<int> zones_;
  std::vector<Vec3> centres_;
  double spacing_;
};

}  // namespace panoloom
