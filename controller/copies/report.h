#pragma once

#include "controller/copies/cast.h"

namespace ballast::controller {

/// Puts a release into words: the survey's `release`, and the notes on copies that cannot be made.
void report(const ReleasePass& pass, const Cast& cast, const ReleaseRecord& record, const policy::ReleasePlan& plan);

}  // namespace ballast::controller
