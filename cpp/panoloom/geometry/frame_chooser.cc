#include "panoloom/geometry/frame_chooser.h"

#include "panoloom/features/glance.h"

namespace panoloom {
namespace {

// In frames' sides, from one chosen frame to the next. Short steps keep parallax small.
constexpr double kShortestStep = 0.15, kBestStep = 0.35, kLongestStep = 0.5;
// The sharpness that a frame's side is worth: between steps, and at an end, where it is picture.
constexpr double kStepWorth = 0.5, kEndWorth = 3;
// So near to the present frame, it is too early to say that the pan ends there.
constexpr double kUndecided = 0.1;
// The share of a frame that no other may show. Less is the shake of a hand.
constexpr double kWorthAdding = 0.04;
// A view is taken again if it is sharper by more than the frames of a steady pan differ.
constexpr double kFarSharper = 0.25;

}  // namespace

void FrameChooser::Candidate::Offer(const Sighting& one, double its_score) {
  if (!best || its_score > score) *this = {one, its_score};
}

std::vector<int> FrameChooser::Add(const Raster& luma, int bits) {
  const Glance glance = GlanceAt(luma, bits);
  const int frame = frames_++;
  if (glance.blank) return {};
  const std::optional<Vec2> place = tracker_.Follow(glance.detail);
  const Sighting now{frame, place.value_or(Vec2::Zero()), glance.sharpness};
  const auto distance = [&] { return (now.place - shot_.anchor.value_or(Vec2::Zero())).norm(); };

  std::vector<int> chosen;
  if (!place) {
    chosen = EndShot();
  } else if (shot_.step.best && distance() > (shot_.anchor ? kLongestStep : kShortestStep)) {
    chosen = TakeStep(place);
  }
  ++shot_.length;
  if (!shot_.anchor) {
    shot_.step.Offer(now, now.sharpness - kEndWorth * distance());
  } else if (distance() > kShortestStep) {
    // The pan has turned away from a step that is so far behind. An end stands for that side.
    if (shot_.step.best && (shot_.step.best->place - now.place).norm() > kBestStep) shot_.step = {};
    shot_.step.Offer(now, now.sharpness - kStepWorth * std::abs(distance() - kBestStep));
  }
  for (int k = 0; k < 4; ++k) {
    const Vec2 diagonal(k % 2 == 0 ? 1 : -1, k < 2 ? 1 : -1);
    shot_.ends[k].Offer(now, now.sharpness + kEndWorth * diagonal.dot(now.place));
  }
  return chosen;
}

std::vector<int> FrameChooser::Finish() { return EndShot(); }

std::vector<int> FrameChooser::Candidates() const {
  std::vector<int> frames;
  const auto list = [&](const Candidate& one) {
    if (one.best) frames.push_back(one.best->frame);
  };
  list(stray_);
  list(shot_.step);
  std::ranges::for_each(shot_.ends, list);
  return frames;
}

// `now` is the place of the frame that the shot goes on with, if it does.
std::vector<int> FrameChooser::TakeStep(const std::optional<Vec2>& now) {
  std::vector<int> frames;
  const auto decide = [&](Candidate& one, const std::optional<Vec2>& later) {
    if (one.best && AddsEnough(*one.best, later)) {
      shot_.chosen.push_back(*one.best);
      frames.push_back(one.best->frame);
    }
    one = {};
  };
  // The last ends are within a step of the anchor, and mostly make a further one needless.
  const bool ends_first = !now && shot_.anchor;
  if (shot_.step.best) shot_.anchor = shot_.step.best->place;
  if (!ends_first) decide(shot_.step, std::nullopt);
  for (Candidate& end : shot_.ends) {
    if (end.best && (!now || (end.best->place - *now).norm() > kUndecided)) decide(end, now);
  }
  if (ends_first) decide(shot_.step, std::nullopt);
  std::ranges::sort(frames);
  for (Candidate& end : shot_.ends) {
    if (end.best && !frames.empty() && end.best->frame <= frames.back()) end = {};
  }
  stray_ = {};
  strays_ = 0;
  return frames;
}

std::vector<int> FrameChooser::EndShot() {
  std::vector<int> frames;
  if (shot_.anchor || shot_.length >= patience_) {
    frames = TakeStep(std::nullopt);
  } else if (const auto& best = shot_.step.best) {
    stray_.Offer(*best, best->sharpness);
    if ((strays_ += shot_.length) >= patience_) {
      frames = {stray_.best->frame};
      stray_ = {};
      strays_ = 0;
    }
  }
  shot_ = {};
  return frames;
}

bool FrameChooser::AddsEnough(const Sighting& one, const std::optional<Vec2>& now) const {
  constexpr int kCells = 100;
  Eigen::Array<bool, kCells, kCells> unseen;
  unseen.setConstant(true);
  const Rect frame{0, 0, kCells, kCells};
  const auto cover = [&](const Vec2& place) {
    const Vec2 shift = kCells * (place - one.place);
    const Rect both = frame.Meet(frame.Moved(Round(shift.x()), Round(shift.y())));
    if (!both.Empty()) unseen.block(both.x, both.y, both.width, both.height).setConstant(false);
  };
  if (now) cover(*now);
  for (const Sighting& other : shot_.chosen) {
    if (other.sharpness > one.sharpness - kFarSharper) cover(other.place);
  }
  return unseen.count() > kWorthAdding * unseen.size();
}

}  // namespace panoloom
