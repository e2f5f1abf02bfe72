#pragma once

#include <deque>
#include <functional>
#include <queue>
#include <vector>

#include "controller/sim/random.h"

namespace ballast::sim {

/// When every simulation begins.
inline constexpr Time kEpoch{std::chrono::sys_days(std::chrono::year(2025) / 1 / 1)};

/// Virtual time. Tasks run in order of time, and those of one instant in the order they were added.
class Agenda {
 public:
  using Task = std::function<void()>;

  Time now() const { return now_; }
  /// A time that has passed means now.
  void at(Time time, Task task);
  void after(Duration delay, Task task) { at(now_ + delay, std::move(task)); }
  /// Runs `task` after each `period`, for as long as it returns true.
  void every(Duration period, std::function<bool()> task);

  void run_until(Time end);
  void run_for(Duration duration) { run_until(now_ + duration); }

 private:
  struct Entry {
    Time time;
    std::uint64_t turn = 0;
    /// An index into `tasks_`.
    std::size_t slot = 0;

    bool operator>(const Entry& other) const { return time != other.time ? time > other.time : turn > other.turn; }
  };

  Time now_ = kEpoch;
  std::uint64_t turns_ = 0;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> entries_;
  /// Those added for the present instant, as most are. They follow the `entries_` of that time, which are older.
  std::deque<Task> at_once_;
  std::vector<Task> tasks_;
  std::vector<std::size_t> free_slots_;
};

}  // namespace ballast::sim
