#pragma once

#include "controller/copies/copier.h"
#include "controller/kube/client.h"

namespace ballast::live {

const kube::Resource& deployment_resource();

/// Writes copies through the API server, which also applies their patches. No template outlives a write.
class ApiCopier final : public controller::Copier {
 public:
  explicit ApiCopier(kube::Client& client) : client_(client) {}

  void write(const controller::CopyWrite& write, controller::WriteDone done) override;

 private:
  kube::Client& client_;
  kube::Lifetime lifetime_;
};

}  // namespace ballast::live
