#!/usr/bin/env bash
# Prints the path of each named program, installing it first if this machine has none.
#
#   binaries.sh etcd|kube-apiserver|kube-controller-manager|kube-scheduler|kubectl|helm...
#
# It looks in $KUBEBUILDER_ASSETS, then on PATH. Failing that it installs under ~/.cache/ballast: from conda-forge if
# micromamba or conda is here, else from the project's official release, checked against the published SHA-256.
#
# BALLAST_KUBERNETES=1.30.3 asks for that release of Kubernetes, whichever this machine has.
set -euo pipefail
shopt -s inherit_errexit

readonly kubernetes=${BALLAST_KUBERNETES:-1.34.3} etcd=3.5.21 helm=3.19.0
readonly cache=${XDG_CACHE_HOME:-$HOME/.cache}/ballast/kubernetes-$kubernetes

say() { echo "binaries: $*" >&2; }
die() {
  say "$@"
  exit 1
}

# Prints the conda-forge package that holds a program.
package_of() {
  case $1 in
    etcd) echo etcd ;;
    helm) echo kubernetes-helm ;;
    kubectl) echo "kubernetes-client=${kubernetes%.*}" ;;
    kube-apiserver | kube-controller-manager | kube-scheduler) echo "kubernetes-server=${kubernetes%.*}" ;;
    *) die "$1 is not a program that this script knows" ;;
  esac
}

from_conda() {
  local name=$1 package=$2 conda
  local prefix=$cache/conda/${package%=*}
  conda=$(command -v micromamba || command -v conda) || return
  if [[ ! -x $prefix/bin/$name ]]; then
    say "installing $package from conda-forge in $prefix"
    rm -rf "$prefix"
    "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package" >&2 || return
  fi
  [[ -x $prefix/bin/$name ]] && ln -sf "$prefix/bin/$name" "$cache/bin/$name"
}

# Saves URL as FILE. SUMS is the URL of its checksum, alone or in a list of files.
download() {
  local url=$1 sums=$2 file=$3 sum
  say "downloading $url"
  curl --fail --silent --show-error --location --retry 3 --output "$file" "$url" ||
    die "the download failed; put the program on PATH or in \$KUBEBUILDER_ASSETS"
  sum=$(curl --fail --silent --show-error --location --retry 3 "$sums" |
    awk -v name="${url##*/}" 'NF == 1 || $2 == name { print $1 }')
  sha256sum --check --status <<<"$sum  $file" || die "$url does not match the checksum in $sums"
}

from_release() {
  local name=$1 work=$cache/download arch url
  case $(uname -m) in
    x86_64) arch=amd64 ;;
    aarch64) arch=arm64 ;;
    *) arch=$(uname -m) ;;
  esac
  rm -rf "$work"
  mkdir "$work"
  case $name in
    etcd)
      url=https://github.com/etcd-io/etcd/releases/download/v$etcd
      download "$url/etcd-v$etcd-linux-$arch.tar.gz" "$url/SHA256SUMS" "$work/archive"
      ;;
    helm)
      url=https://get.helm.sh/helm-v$helm-linux-$arch.tar.gz
      download "$url" "$url.sha256sum" "$work/archive"
      ;;
    *)
      url=https://dl.k8s.io/release/v$kubernetes/bin/linux/$arch/$name
      download "$url" "$url.sha256" "$work/$name"
      ;;
  esac
  if [[ -f $work/archive ]]; then
    tar --extract --gzip --no-same-owner --strip-components=1 --file "$work/archive" --directory "$work"
  fi
  chmod +x "$work/$name"
  mv "$work/$name" "$cache/bin/$name"
  rm -rf "$work"
}

provided() {
  [[ -z ${BALLAST_KUBERNETES:-} || $1 != kube* ]] && PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH type -P "$1"
}

locate() {
  # A kubectl that came without an API server may be too old or too new for the one installed here.
  if [[ $1 != kubectl ]] || provided kube-apiserver >/dev/null; then provided "$1" && return; fi
  [[ -x $cache/bin/$1 ]] && echo "$cache/bin/$1"
}

for name in "$@"; do
  package=$(package_of "$name")
  if ! locate "$name"; then
    mkdir -p "$cache/bin"
    # Tests run side by side, and only one of them should install.
    exec 9>"$cache/lock"
    flock 9
    [[ -x $cache/bin/$name ]] || from_conda "$name" "$package" || from_release "$name"
    locate "$name"
  fi
done
