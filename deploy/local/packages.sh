#!/usr/bin/env bash
# Installs the Debian packages that a job needs and this machine lacks.
#
#   packages.sh build|package|image|demo|test|bench|lint|fuzz
set -euo pipefail

build=(ccache cmake g++ ninja-build
  libboost1.81-dev libboost-filesystem1.81-dev libboost-json1.81-dev libboost-program-options1.81-dev
  libboost-url1.81-dev libfmt-dev libprotozero-dev libspdlog-dev libssl-dev libyaml-cpp-dev
  prometheus-cpp-dev zlib1g-dev)
package=("${build[@]}" ca-certificates dpkg-dev file make)
image=("${package[@]}" buildah uidmap)
demo=("${build[@]}" ca-certificates curl jq openssl)
test=("${demo[@]}" "${image[@]}" chromium chromium-driver fish git libbenchmark-dev libgmock-dev libgtest-dev lua5.1 prometheus umoci zsh)

case ${1:-} in
  build) wanted=("${build[@]}") ;;
  package) wanted=("${package[@]}") ;;
  image) wanted=("${image[@]}") ;;
  demo) wanted=("${demo[@]}") ;;
  test) wanted=("${test[@]}") ;;
  bench) wanted=("${test[@]}" hyperfine) ;;
  lint) wanted=("${test[@]}" clang-format-19 clang-tidy-19 shellcheck) ;;
  fuzz) wanted=("${test[@]}" clang-19 libclang-rt-19-dev llvm-19) ;;
  *)
    echo "usage: packages.sh build|package|image|demo|test|bench|lint|fuzz" >&2
    exit 2
    ;;
esac

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian, so nothing is installed. The equivalents of these are needed: ${wanted[*]}" >&2
  exit 0
fi
# Only Debian 12 has a default Boost that is too old.
grep -qs '^12\.' /etc/debian_version || wanted=("${wanted[@]/1.81/}")

installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
mapfile -t missing < <(printf '%s\n' "${wanted[@]}" | sort -u | grep -vxFf <(echo "$installed"))
((${#missing[@]})) || exit 0

as_root() { if ((EUID == 0)); then env "$@"; else sudo env "$@"; fi; }

echo "Installing missing Debian packages: ${missing[*]}" >&2
as_root apt-get update -qq
as_root DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"

# The tests want Prometheus's programs, not the server that its package starts.
if [[ " ${missing[*]} " == *" prometheus "* ]]; then
  if [[ -d /run/systemd/system ]]; then
    as_root systemctl disable --now prometheus
  else
    as_root invoke-rc.d prometheus stop || true
    as_root update-rc.d prometheus disable || true
  fi
fi
