#include "controller/sim/agenda.h"

#include <algorithm>

namespace ballast::sim {

void Agenda::at(Time time, Task task) {
  if (time == api::kNever) {
    return;
  }
  if (time <= now_) {
    at_once_.push_back(std::move(task));
    return;
  }
  if (free_slots_.empty()) {
    free_slots_.push_back(tasks_.size());
    tasks_.emplace_back();
  }
  tasks_[free_slots_.back()] = std::move(task);
  entries_.push({.time = time, .turn = turns_++, .slot = free_slots_.back()});
  free_slots_.pop_back();
}

void Agenda::every(Duration period, std::function<bool()> task) {
  after(period, [this, period, task = std::move(task)]() mutable {
    if (task()) {
      every(period, std::move(task));
    }
  });
}

void Agenda::run_until(Time end) {
  while (now_ <= end) {
    Task task;
    if (!entries_.empty() && entries_.top().time <= (at_once_.empty() ? end : now_)) {
      const Entry due = entries_.top();
      entries_.pop();
      now_ = due.time;
      task = std::move(tasks_[due.slot]);
      free_slots_.push_back(due.slot);
    } else if (!at_once_.empty()) {
      task = std::move(at_once_.front());
      at_once_.pop_front();
    } else {
      break;
    }
    task();
  }
  now_ = std::max(now_, end);
}

}  // namespace ballast::sim
