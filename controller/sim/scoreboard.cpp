#include "controller/sim/scoreboard.h"

namespace ballast::sim {
namespace {

/// A value that lasts no time leaves no step.
void set(Series& series, Duration at, Replicas value) {
  if (!series.empty() && series.back().at == at) {
    series.pop_back();
  }
  if (series.empty() && at > Duration{}) {
    series.emplace_back();
  }
  if (series.empty() || series.back().value != value) {
    series.push_back({.at = at, .value = value});
  }
}

/// Visits each stretch of time up to `end` with how far `upper` is above `lower` in it.
void each_excess(const Series& upper, const Series& lower, Duration end,
                 const std::function<void(Duration length, Replicas excess)>& visit) {
  const auto next_after = [&](const Series& series, std::size_t i) {
    return i + 1 < series.size() ? series[i + 1].at : end;
  };
  std::size_t high = 0;
  std::size_t low = 0;
  for (Duration from{}; from < end;) {
    const Duration to = std::min(next_after(upper, high), next_after(lower, low));
    visit(to - from, std::max<Replicas>(upper[high].value - lower[low].value, 0));
    high += next_after(upper, high) == to ? 1 : 0;
    low += next_after(lower, low) == to ? 1 : 0;
    from = to;
  }
}

void total_up(Score& score, const Series& size, Duration end) {
  score.lowest_ready = std::ranges::min(score.ready, {}, &Step::value).value;
  Duration spell{};
  Duration longest{};
  std::chrono::duration<double> time_short{};
  each_excess(score.wanted, score.ready, end, [&](Duration length, Replicas lack) {
    score.replica_time_short += length * lack;
    spell = lack > 0 ? spell + length : Duration{};
    longest = std::max(longest, spell);
    time_short += lack > 0 ? length : Duration{};
  });
  score.share_short = time_short / end;
  score.time_to_cover = spell > Duration{} ? std::nullopt : std::optional(longest);
  each_excess(size, score.wanted, end,
              [&](Duration length, Replicas extra) { score.replica_time_extra += length * extra; });
}

}  // namespace

Scoreboard::Scoreboard(Simulation& simulation)
    : simulation_(simulation),
      start_(simulation.agenda.now()),
      meter_(simulation),
      lines_by_workload_(simulation.cluster.workloads().size()) {
  for (const auto& [key, balancer] : simulation.balancers.all()) {
    follow(lines_[key], balancer);
  }
  simulation.balancers.on_change.add(
      [this](const api::Balancer& balancer) { follow(lines_[balancer.metadata.key], balancer); });
  simulation.cluster.on_workload.add([this](const Workload& workload) {
    std::ranges::for_each(lines_by_workload_[workload.id], [this](Line* line) { note(*line); });
  });
  simulation.daemon.on_scaled.add([this](const Scaling& scaling) {
    const controller::ScaleWrite& write = scaling.write;
    lines_.at(write.balancer)
        .score.writes.push_back({.at = elapsed(),
                                 .target = write.target,
                                 .from = write.from,
                                 .to = write.to,
                                 .operations = write.operations,
                                 .description = write.description});
  });
}

void Scoreboard::follow(Line& line, const api::Balancer& balancer) {
  if (const auto& release = balancer.status.release;
      release && std::exchange(line.release_message, release->message) != release->message && line.generation > 0) {
    line.score.releases.push_back({.at = elapsed(), .state = release->state, .message = release->message});
  }
  if (std::exchange(line.generation, balancer.metadata.generation) == balancer.metadata.generation) {
    return;
  }
  line.score.key = balancer.metadata.key;
  for (const api::Target& target : balancer.spec.targets) {
    const Workload* workload = simulation_.cluster.find(controller::workload_key(line.score.key.ns, target.workload));
    if (workload == nullptr) {
      continue;
    }
    const std::size_t i = std::ranges::find(line.workloads, workload) - line.workloads.begin();
    if (i == line.workloads.size()) {
      line.workloads.push_back(workload);
      line.worths.emplace_back();
      line.score.targets.push_back({.name = target.name});
      lines_by_workload_[workload->id].push_back(&line);
    }
    line.worths[i] = target.worth;
  }
  line.score.in_units = policy::counts_units(balancer.spec);
  set(line.score.wanted, elapsed(), balancer.spec.replicas.value_or(0));
  note(line);
}

void Scoreboard::note(Line& line) const {
  api::Units size;
  api::Units ready;
  for (std::size_t i = 0; i < line.workloads.size(); ++i) {
    const WorkloadState& state = line.workloads[i]->state;
    set(line.score.targets[i].size, elapsed(), state.size);
    set(line.score.targets[i].ready, elapsed(), state.ready);
    size += line.worths[i].of(state.size);
    ready += line.worths[i].of(state.ready);
  }
  set(line.size, elapsed(), size.count());
  set(line.score.ready, elapsed(), ready.count());
}

std::vector<Score> Scoreboard::finish() {
  std::vector<Score> scores;
  for (auto& [key, line] : lines_) {
    total_up(line.score, line.size, elapsed());
    if (const std::optional<double> spent = meter_.spent_by(key)) {
      line.score.cost = *spent / std::chrono::duration<double, std::ratio<3600>>(elapsed()).count();
    }
    scores.push_back(std::move(line.score));
  }
  return scores;
}

}  // namespace ballast::sim
