// Finds the brackets in a pile by what its photos show.
#pragma once

#include <span>
#include <vector>

#include "panoloom/base/context.h"
#include "panoloom/base/mask.h"
#include "panoloom/compose/levels.h"

namespace panoloom {

// The proxies are of photographs of one size and lens, and each has a mask of what shows no scene.
// A bracket lists its photos from the darkest up. Photos that differ in exposure but show other
// views, as those of an auto-exposed sweep do, are in none.
std::vector<std::vector<int>> FindBrackets(Proxies proxies, std::span<const Mask> masks,
                                           const Context& context);

}  // namespace panoloom
