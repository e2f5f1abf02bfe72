#include "controller/live/disruptions/disruption_mirror.h"

#include <utility>

#include "controller/cache/node_index.h"
#include "controller/kube/wire/fields.h"
#include "controller/live/decode/disruption.h"

namespace ballast::live {
namespace {

using controller::NodeView;

/// Between questions about a node that the watch still does not show.
constexpr std::chrono::seconds kInquiryPause{2};

kube::Resource node_resource() { return {.version = "v1", .plural = "nodes"}; }

/// A name is any text to a pod, and these three have a meaning in a field selector.
std::string name_selector(std::string_view name) {
  std::string selector = "metadata.name=";
  for (const char letter : name) {
    selector += letter == '\\' || letter == ',' || letter == '=' ? std::string{'\\', letter} : std::string{letter};
  }
  return selector;
}

bool is_empty_list(const kube::Response& response) {
  const boost::json::value list = kube::fields::parse(response.body);
  return response.ok() && kube::fields::text(list, "kind") == "NodeList" && kube::fields::items(list, "items").empty();
}

}  // namespace

const kube::Resource& budget_resource() {
  static const kube::Resource resource{.group = "policy", .version = "v1", .plural = "poddisruptionbudgets"};
  return resource;
}

DisruptionMirror::DisruptionMirror(const WatchContext& context, std::vector<std::string> leaving_taints,
                                   controller::Controller& controller, std::function<void()> on_health)
    : client_(context.client),
      leaving_taints_(std::move(leaving_taints)),
      controller_(controller),
      on_health_(std::move(on_health)),
      inquiry_(client_.loop()),
      nodes_(cluster_wide(context), node_resource(), node_hooks(),
             "pods on lost or leaving nodes are covered only after their timeouts"),
      budgets_(context, budget_resource(), budget_hooks(),
               "a probe or an early replacement that cannot start may hold up a drain") {
  controller_.nodes().set_view(NodeView::kStale);
  controller_.nodes().on_unseen = [this] { inquire_soon(); };
}

DisruptionMirror::~DisruptionMirror() {
  controller_.nodes().on_unseen = [] {};
}

std::vector<const Feed*> DisruptionMirror::feeds() const {
  std::vector<const Feed*> feeds{nodes_.feed(), budgets_.feed()};
  std::erase(feeds, nullptr);
  return feeds;
}

Feed::Hooks DisruptionMirror::node_hooks() {
  return {.put =
              [this](kube::RawObject object) {
                const SkimmedNode node = skim_node(object);
                controller_.nodes().put(node.name, policy::footing_of(node.marks, leaving_taints_));
              },
          .erase = [this](kube::RawObject object) { controller_.nodes().erase(skim_node(object).name); },
          .mark = [this] { controller_.nodes().mark(); },
          .sweep = [this] { controller_.nodes().sweep(); },
          .on_health = [this] { node_health_changed(); }};
}

Feed::Hooks DisruptionMirror::budget_hooks() {
  return {.put = [this](kube::RawObject object) { controller_.budgets().put(skim_budget(object)); },
          .erase = [this](kube::RawObject object) { controller_.budgets().erase(skim_budget(object).key); },
          .mark = [this] { controller_.budgets().mark(); },
          .sweep = [this] { controller_.budgets().sweep(); },
          .on_health = on_health_};
}

void DisruptionMirror::node_health_changed() {
  const Feed* feed = nodes_.feed();
  const NodeView watched = feed != nullptr && feed->fresh() ? NodeView::kFresh : NodeView::kStale;
  controller_.nodes().set_view(feed == nullptr ? NodeView::kNone : watched);
  inquire_soon();
  on_health_();
}

void DisruptionMirror::inquire_soon() {
  if (!std::exchange(inquiry_due_, true)) {
    inquiry_.after({}, [this] { inquire(); });
  }
}

void DisruptionMirror::inquire() {
  inquiry_due_ = false;
  if (const Feed* feed = nodes_.feed(); feed != nullptr && feed->fresh() && questions_ == 0) {
    for (const std::string& node : controller_.nodes().unseen()) {
      ask(node);
    }
  }
  on_health_();
}

void DisruptionMirror::ask(const std::string& node) {
  ++questions_;
  // A list, which needs no further permission. With no resource version it is never answered from a cache that lags.
  client_.send({.path = node_resource().path(), .query = {{"fieldSelector", name_selector(node)}}},
               lifetime_.wrap([this, node](const kube::Response& response) {
                 if (is_empty_list(response)) {
                   controller_.nodes().confirm_gone(node);
                 }
                 if (--questions_ == 0 && !inquiry_due_) {
                   inquiry_.after(kInquiryPause, [this] { inquire(); });
                   on_health_();
                 }
               }));
}

}  // namespace ballast::live
