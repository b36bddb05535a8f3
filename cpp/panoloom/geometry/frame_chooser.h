// Which frames of a video to stitch: sharp ones that overlap well, and few for each view.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "panoloom/base/raster.h"
#include "panoloom/geometry/pan_tracker.h"

namespace panoloom {

// Decides as the frames go by, so a video is decoded once and only a few frames are held. Frames
// are counted from 0 as they are added, and are chosen in rising order.
class FrameChooser {
 public:
  static constexpr int kMostCandidates = 6;

  // Where the view cannot be followed, the sharpest of every `patience` frames is chosen.
  explicit FrameChooser(int patience = 8) : patience_(patience) {}

  // Takes the next frame, as GlanceAt does, and returns those that it has now chosen.
  std::vector<int> Add(const Raster& luma, int bits);
  // After the last frame.
  std::vector<int> Finish();
  // The frames that may yet be chosen. The caller can let go of all others.
  std::vector<int> Candidates() const;

 private:
  struct Sighting {
    int frame;
    Vec2 place;  // In widths and heights of a frame.
    double sharpness;
  };
  // The best of those that were offered.
  struct Candidate {
    std::optional<Sighting> best;
    double score = 0;

    void Offer(const Sighting& one, double its_score);
  };
  // A run of frames through which the view was followed.
  struct Shot {
    int length = 0;
    std::optional<Vec2> anchor;  // The place of the last step.
    Candidate step;
    // The furthest sharp frames along each diagonal: where a pan ends, turns back or bends.
    std::array<Candidate, 4> ends;
    std::vector<Sighting> chosen;
  };

  std::vector<int> TakeStep(const std::optional<Vec2>& now);
  std::vector<int> EndShot();
  bool AddsEnough(const Sighting& one, const std::optional<Vec2>& now) const;

  int patience_;
  int frames_ = 0;
  PanTracker tracker_;
  Shot shot_;
  // Of the shots in a row that were too short to count, and their frames.
  Candidate stray_;
  int strays_ = 0;
};

}  // namespace panoloom
