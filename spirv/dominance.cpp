// Takes the place of two methods in the linked validator. Its own `structurally_dominates` walks the whole chain of
// dominators, for each block of each construct, so its time grows with the cube of the nesting depth.
// This gives the same answers from skew-binary jump pointers (Myers, 1983).

#include <unordered_map>
#include <vector>

#include "source/val/basic_block.h"

namespace spvtools::val {
namespace {

struct Node {
  size_t depth;
  const Node* parent;
  const Node* jump;
};

// The part of the dominator tree that has been asked about since it last changed.
thread_local std::unordered_map<const BasicBlock*, Node> tree;

const Node* NodeOf(const BasicBlock* block) {
  std::vector<const BasicBlock*> missing;
  const Node* node = nullptr;
  while (block != nullptr) {
    if (auto known = tree.find(block); known != tree.end()) {
      node = &known->second;
      break;
    }
    missing.push_back(block);
    // A root has no dominator, or is its own.
    const BasicBlock* dominator = block->immediate_structural_dominator();
    block = dominator == block ? nullptr : dominator;
  }
  for (; !missing.empty(); missing.pop_back()) {
    Node& child = tree[missing.back()];
    if (node == nullptr) {
      child = {0, &child, &child};
    } else {
      const bool is_even = node->depth - node->jump->depth == node->jump->depth - node->jump->jump->depth;
      child = {node->depth + 1, node, is_even ? node->jump->jump : node};
    }
    node = &child;
  }
  return node;
}

}  // namespace

void BasicBlock::SetImmediateStructuralDominator(BasicBlock* dominator) {
  immediate_structural_dominator_ = dominator;
  if (!tree.empty()) tree = {};
}

bool BasicBlock::structurally_dominates(const BasicBlock& other) const {
  const Node* own = NodeOf(this);
  const Node* node = NodeOf(&other);
  while (node->depth > own->depth) {
    node = node->jump->depth >= own->depth ? node->jump : node->parent;
  }
  return node == own;
}

}  // namespace spvtools::val
