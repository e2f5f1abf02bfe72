#include "controller/shelf/shelf.h"

namespace ballast::controller {
namespace {

/// A pointer to it in each value would cost a part of what packing saves.
thread_local Shelf* current = nullptr;

}  // namespace

Shelf::Opening::Opening() {
  if (current == nullptr) {
    return;
  }
  current->open_.push_back(*this);
  if (const std::size_t count = ++current->opened_; count == 1 || count == kCrowd) {
    current->tidy_after_(count == kCrowd ? api::Duration{} : kLinger);
  }
}

Shelf::Shelf(std::function<void(api::Duration)> tidy_after) : tidy_after_(std::move(tidy_after)) { current = this; }

Shelf::~Shelf() { current = nullptr; }

void Shelf::tidy() {
  opened_ = 0;
  while (!open_.empty()) {
    open_.front().close();
  }
}

void Shelf::make_room() {
  if (current != nullptr && current->opened_ >= kCrowd) {
    current->tidy();
  }
}

}  // namespace ballast::controller
