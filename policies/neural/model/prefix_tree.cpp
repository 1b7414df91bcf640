#include "policies/neural/model/prefix_tree.hpp"

#include <algorithm>
#include <numeric>

namespace querist::neural {

std::vector<Slot> PrefixTree::cached_start(const Tokens& tokens) const {
  std::vector<Slot> path;
  for (const Token token : tokens) {
    const auto child = children_.find({path.empty() ? -1 : path.back(), token});
    if (child == children_.end()) {
      break;
    }
    path.push_back(child->second);
  }
  return path;
}

std::size_t PrefixTree::extend(std::vector<Slot>& path, const Tokens& tokens) {
  std::size_t fresh = 0;
  while (path.size() < tokens.size()) {
    const auto [child, is_new] =
        children_.try_emplace({path.empty() ? -1 : path.back(), tokens[path.size()]});
    if (is_new) {
      child->second = free_.back();
      free_.pop_back();
      ++fresh;
    }
    path.push_back(child->second);
  }
  return fresh;
}

void PrefixTree::keep_only(std::span<const std::vector<Slot>* const> paths) {
  std::vector<bool> is_used(capacity());
  for (const std::vector<Slot>* path : paths) {
    for (const Slot slot : *path) {
      is_used[static_cast<std::size_t>(slot)] = true;
    }
  }
  std::erase_if(children_,
                [&](const auto& child) { return !is_used[static_cast<std::size_t>(child.second)]; });
  free_.clear();
  for (std::size_t slot = is_used.size(); slot-- > 0;) {
    if (!is_used[slot]) {
      free_.push_back(static_cast<Slot>(slot));
    }
  }
}

void PrefixTree::grow(std::size_t slots) {
  std::vector<Slot> added(slots - capacity());
  std::iota(added.rbegin(), added.rend(), static_cast<Slot>(capacity()));
  free_.insert(free_.begin(), added.begin(), added.end());
}

}  // namespace querist::neural
