#include "panoloom/tiles/stage.h"

#include <Eigen/LU>
#include <map>
#include <set>

#include "panoloom/base/image.h"
#include "panoloom/base/sample.h"

namespace panoloom {
namespace {

using Positions = std::vector<std::optional<Vec2>>;

// Shares of a tile's shorter side: the most by which a stage misses, and what it is taken to miss
// by until steps show better.
constexpr double kTolerance = 0.04, kUsualSigma = 0.01;
constexpr double kLeastSigmaPx = 0.5;
// Steps that a map is tried on, and those that it may start from.
constexpr size_t kMostSteps = 120, kMostStarts = 12;
// A layout that is only inferred needs this many votes for each sure step against it.
constexpr double kOutvotes = 3;
// Moves whose smaller spread is less than this share of the larger run along one line.
constexpr double kCollinear = 0.02;

// A step beside the stage's move for it.
struct Move {
  Vec2 stage, pixels;
  bool sure;
};

struct MapFit {
  Mat2 pixels_from_stage = Mat2::Identity();
  std::vector<Move> agreeing;

  // A step that is only likely counts half.
  double Votes() const {
    return 0.5 * static_cast<double>(std::ssize(agreeing) +
                                     std::ranges::count(agreeing, true, &Move::sure));
  }
};

std::vector<Move> MovesOf(const Positions& positions, std::span<const Step> steps) {
  std::vector<Move> moves;
  for (const auto& [a, b, shift, sure] : steps) {
    if (positions[a] && positions[b]) moves.push_back({*positions[b] - *positions[a], shift, sure});
  }
  return moves;
}

bool SpanAPlane(std::span<const Vec2> vectors) {
  Mat2 spread = Mat2::Zero();
  for (const Vec2& v : vectors) spread += v.normalized() * v.normalized().transpose();
  // With one vector across and n along, the determinant is n.
  return spread.determinant() > kCollinear * spread.trace();
}

MapFit Agreeing(const Mat2& map, std::span<const Move> moves, double tolerance) {
  MapFit fit{map};
  for (const Move& move : moves) {
    if ((map * move.stage - move.pixels).norm() < tolerance) fit.agreeing.push_back(move);
  }
  return fit;
}

// Least squares. Along an axis that no move shows, the map stays as it is.
Mat2 Refitted(const MapFit& fit) {
  Mat2 spread = Mat2::Zero(), misses = Mat2::Zero();
  for (const Move& move : fit.agreeing) {
    spread += move.stage * move.stage.transpose();
    misses += (move.pixels - fit.pixels_from_stage * move.stage) * move.stage.transpose();
  }
  constexpr double kDamping = 1e-4;
  spread.diagonal().array() += kDamping * spread.trace() + 1e-300;
  return fit.pixels_from_stage + misses * spread.inverse();
}

// The maps that one move gives if the axes are square, and those that two moves give.
std::vector<Mat2> Starts(const std::vector<Move>& moves) {
  const auto frame = [](const Vec2& v, double hand) {
    return Mat2{{v.x(), -hand * v.y()}, {v.y(), hand * v.x()}};
  };
  std::vector<Mat2> starts;
  for (const Move& first : EvenSample(moves, kMostStarts)) {
    if (first.stage.isZero()) continue;
    for (const double hand : {1, -1}) {
      starts.emplace_back(frame(first.pixels, hand) * frame(first.stage, 1).inverse());
    }
    int seconds = 0;
    for (const Move& second : moves) {
      if (!SpanAPlane(std::array{first.stage, second.stage}) ||
          !SpanAPlane(std::array{first.pixels, second.pixels})) {
        continue;
      }
      starts.emplace_back((Mat2() << first.pixels, second.pixels).finished() *
                          (Mat2() << first.stage, second.stage).finished().inverse());
      if (++seconds == 3) break;
    }
  }
  return starts;
}

MapFit FitMap(const std::vector<Move>& moves, double tolerance) {
  MapFit best = Agreeing(Mat2::Identity(), moves, tolerance);
  for (const Mat2& start : Starts(moves)) {
    MapFit fit = Agreeing(start, moves, tolerance);
    if (fit.Votes() > best.Votes()) best = std::move(fit);
  }
  for (int round = 0; round < 2 && !best.agreeing.empty(); ++round) {
    best = Agreeing(Refitted(best), moves, tolerance);
  }
  return best;
}

// In steps, along the direction that has fewest; or along the one that all positions lie on.
int SupportOf(const MapFit& fit, const Positions& positions) {
  std::vector<Vec2> offsets;
  const auto first = std::ranges::find_if(positions, [](const auto& p) { return p.has_value(); });
  for (const auto& position : positions) {
    if (position) offsets.emplace_back(*position - **first);
  }
  if (!SpanAPlane(offsets)) return static_cast<int>(fit.Votes());
  std::array<double, 2> votes{};
  for (const Move& move : fit.agreeing) {
    votes[SpanAPlane(std::array{fit.agreeing[0].stage, move.stage})] += move.sure ? 1 : 0.5;
  }
  return static_cast<int>(std::min(votes[0], votes[1]));
}

// Rows of `columns` tiles, of which the first has the number `first`.
struct Layout {
  int first, columns;
  bool snake;

  Vec2 PlaceOf(int number) const {
    const int row = FloorDiv(number - first, columns), column = Modulo(number - first, columns);
    return {snake && row % 2 != 0 ? columns - 1 - column : column, row};
  }
};

// Every layout in which some step leads to the next row, and the single row.
std::vector<Layout> Layouts(std::span<const Station> stations, std::span<const Step> steps,
                            int lowest, int count) {
  std::set<int> firsts{lowest};
  // Where tiles at the start were deleted, the numbers still count from 0 or 1.
  if (lowest < count) firsts.insert({0, std::min(lowest, 1)});
  std::vector<Layout> layouts{{lowest, count, false}};
  for (const int first : firsts) {
    std::set<std::pair<int, bool>> shapes;
    for (const Step& step : steps) {
      const auto [a, b] =
          std::minmax({*stations[step.a].number - first, *stations[step.b].number - first});
      if (b - a > 1) shapes.emplace(b - a, false);
      // In a snake, a tile and the one below it lie equally far from the turn between them.
      const int turn = (a + b + 1) / 2;
      for (int columns = std::max((b - a + 1) / 2, 2); (b - a) % 2 == 1 && columns <= turn;
           ++columns) {
        if (turn % columns == 0 && (b - a > 1 || columns == turn)) shapes.emplace(columns, true);
      }
    }
    for (const auto& [columns, snake] : shapes) layouts.push_back({first, columns, snake});
  }
  return layouts;
}

// Only what the order can vouch for: tiles between measured ones, and whole rows.
Positions Vouched(const Layout& layout, std::span<const Station> stations,
                  std::span<const Step> steps) {
  std::set<int> measured;
  for (const Step& step : steps) {
    if (step.sure) measured.insert({*stations[step.a].number, *stations[step.b].number});
  }
  std::map<int, int> row_sizes;
  for (const Station& one : stations) ++row_sizes[Round(layout.PlaceOf(*one.number).y())];
  Positions positions;
  for (const Station& station : stations) {
    const int number = *station.number;
    const Vec2 place = layout.PlaceOf(number);
    const bool between =
        !measured.empty() && *measured.begin() <= number && number <= *measured.rbegin();
    const bool whole = row_sizes.size() > 1 && 2 * row_sizes[Round(place.y())] > layout.columns;
    positions.push_back(between || whole ? std::optional(place) : std::nullopt);
  }
  return positions;
}

// Columns and rows from the numbers, or nothing.
Positions InferPositions(std::span<const Station> stations, std::span<const Step> steps,
                         double tolerance) {
  const auto unnumbered = [](const Station& station) { return !station.number; };
  if (steps.empty() || std::ranges::any_of(stations, unnumbered)) return Positions(stations.size());
  const auto [lowest, highest] = std::ranges::minmax(stations, {}, &Station::number);
  const int64_t span = int64_t{*highest.number} - *lowest.number + 1;
  // Numbers that mostly lack their tiles count something else.
  if (span > 2 * std::ssize(stations)) return Positions(stations.size());
  const auto count = static_cast<int>(span);
  std::optional<Layout> best;
  std::tuple<double, bool, double> highest_rank;
  for (const Layout& layout : Layouts(stations, steps, *lowest.number, count)) {
    std::vector<Move> moves;
    for (const auto& [a, b, shift, sure] : steps) {
      const Vec2 move = layout.PlaceOf(*stations[b].number) - layout.PlaceOf(*stations[a].number);
      moves.push_back({move, shift, sure});
    }
    // Of layouts that fit alike, the one that ends with a whole row, and then the squarest.
    const int tiles = *highest.number - layout.first + 1;
    const std::tuple rank(FitMap(moves, tolerance).Votes(), tiles % layout.columns == 0,
                          -std::abs(std::log(Square<double>(layout.columns) / tiles)));
    if (!best || rank > highest_rank) best = layout, highest_rank = rank;
  }
  return Vouched(*best, stations, steps);
}

}  // namespace

std::optional<StageModel> FitStage(std::span<const Station> stations, std::span<const Step> steps,
                                   const Vec2& tile_size) {
  const double side = tile_size.minCoeff(), tolerance = kTolerance * side;
  Positions positions;
  for (const Station& station : stations) positions.push_back(station.position);
  const bool stated = std::ranges::any_of(stations, &Station::in_pixels);
  if (std::ranges::none_of(positions, [](const auto& p) { return p.has_value(); })) {
    const std::vector<Step> sample =
        EvenSample(std::vector(steps.begin(), steps.end()), kMostSteps);
    positions = InferPositions(stations, sample, tolerance);
  }
  const std::vector<Move> moves = MovesOf(positions, steps);
  MapFit fit = FitMap(moves, tolerance);
  // One step that is only likely must not turn a stated stage round.
  if (stated && fit.Votes() < 1) fit = {};
  if (fit.agreeing.empty() && !stated) return std::nullopt;
  StageModel stage{.support = SupportOf(fit, positions), .stated = stated};
  const auto sure = [](const std::vector<Move>& some) {
    return static_cast<double>(std::ranges::count(some, true, &Move::sure));
  };
  // Any two steps fit some layout.
  constexpr double kFewestVotes = 2.5;
  const double against = sure(moves) - sure(fit.agreeing);
  if (!stated &&
      (stage.support == 0 || fit.Votes() < std::max(kFewestVotes, kOutvotes * against))) {
    return std::nullopt;
  }
  // The usual sigma counts as one more residual.
  double squares = Square(kUsualSigma * side);
  for (const Move& move : fit.agreeing) {
    squares += (fit.pixels_from_stage * move.stage - move.pixels).squaredNorm();
  }
  const double residuals = std::max(2.0 * static_cast<double>(fit.agreeing.size()) - 3, 1.0);
  stage.sigma_px = std::max(std::sqrt(squares / residuals), kLeastSigmaPx);
  for (const std::optional<Vec2>& position : positions) {
    stage.places.push_back(position ? std::optional<Vec2>(fit.pixels_from_stage * *position)
                                    : std::nullopt);
  }
  return stage;
}

std::vector<std::pair<int, int>> Neighbours(std::span<const std::optional<Vec2>> places) {
  std::set<std::pair<int, int>> pairs;
  for (int a = 0; a < std::ssize(places); ++a) {
    std::array<std::pair<double, int>, 2> nearest{{{HUGE_VAL, a}, {HUGE_VAL, a}}};
    for (int b = 0; places[a] && b < std::ssize(places); ++b) {
      if (!places[b]) continue;
      const Vec2 move = *places[b] - *places[a];
      const int axis = std::abs(move.x()) < std::abs(move.y()) ? 1 : 0;
      if (move[axis] > 0) nearest[axis] = std::min(nearest[axis], {move.squaredNorm(), b});
    }
    for (const auto& [distance, b] : nearest) {
      if (b != a) pairs.insert(std::minmax(a, b));
    }
  }
  return {pairs.begin(), pairs.end()};
}

}  // namespace panoloom
