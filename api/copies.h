#pragma once

#include <string_view>

#include "api/balancer.h"

// The names by which copies are known.
namespace ballast::api {

/// On a copy, with the original's name.
inline constexpr std::string_view kCopyOfLabel = "balancer.x-k8s.io/copy-of";
/// In a copy's selector and on its pods, with its own name.
inline constexpr std::string_view kCopyLabel = "balancer.x-k8s.io/copy";
/// The UID of the Balancer that looks after it.
inline constexpr std::string_view kBalancerAnnotation = "balancer.x-k8s.io/balancer";
inline constexpr std::string_view kVersionAnnotation = "balancer.x-k8s.io/version";
inline constexpr std::string_view kExcusedAnnotation = "balancer.x-k8s.io/excused";
/// The original's pod template as it was at that version.
inline constexpr std::string_view kTemplateAnnotation = "balancer.x-k8s.io/template";

/// The values of `status.release.state`.
namespace release_state {
inline constexpr std::string_view kComplete = "Complete";
inline constexpr std::string_view kProgressing = "Progressing";
inline constexpr std::string_view kPaused = "Paused";
inline constexpr std::string_view kHalted = "Halted";
}  // namespace release_state

inline WorkloadRef deployment_ref(std::string name) { return {"apps/v1", "Deployment", std::move(name)}; }

/// The target that the others are copies of; null if there is none.
const Target* original_of(const BalancerSpec& spec);

/// Gives each copy that names no Deployment its usual one, and adds what is wrong with any to `problems`.
void resolve_copies(BalancerSpec& spec, Problems& problems);

}  // namespace ballast::api
