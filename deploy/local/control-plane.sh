#!/usr/bin/env bash
# A throwaway Kubernetes control plane on loopback: real etcd, kube-apiserver and kube-controller-manager.
set -euo pipefail
shopt -s inherit_errexit

usage() {
  cat >&2 <<'END'
usage: control-plane.sh start [OPTION...]             start one and print its directory, DIR
       control-plane.sh run [OPTION...] -- COMMAND... run COMMAND with KUBECONFIG and BALLAST_CONTROL_PLANE=DIR
       control-plane.sh stop DIR                      stop it and delete DIR
       control-plane.sh kill-apiserver DIR            SIGKILL the API server
       control-plane.sh start-apiserver DIR           start it again, on the same port
       control-plane.sh compact DIR                   drop etcd's history, so that old resource versions expire
       control-plane.sh login DIR NAMESPACE ACCOUNT   print a kubeconfig for a service account
       control-plane.sh free-port                     print a loopback port that nothing uses

options: --owner PID               stop when this process ends (default: the caller)
         --no-controller-manager   nothing creates pods, scales by HPA or finishes deleting a namespace
         --nodes                   also run kube-scheduler, and the controllers of nodes and disruption budgets
         --no-crds                 do not install Ballast's CRDs
         --audit                   log every request's metadata to DIR/audit.log
         --apiserver-flag FLAG     one more flag for kube-apiserver; may be repeated
         --manager-flag FLAG       likewise for kube-controller-manager

DIR holds kubeconfig (an admin, by client certificate), server (the URL), ca.crt, token (an admin's), bin/kubectl,
and a .pid and a .log file for each program.
END
  exit 2
}

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
readonly here
dir=

die() {
  echo "control-plane: $*" >&2
  exit 1
}

kubectl() { "$dir/bin/kubectl" --kubeconfig "$dir/kubeconfig" --cache-dir "$dir/cache" "$@"; }
request() { curl --fail --silent --noproxy '*' --max-time 10 "$@"; }

# Picks from below the range that the kernel gives to outgoing connections, so the port stays free across a restart.
free_port() {
  local port
  until port=$((20000 + SRANDOM % 12000)) && ! grep -qs ":$(printf %04X "$port") " /proc/net/tcp /proc/net/tcp6; do :; done
  echo "$port"
}

# The command line tells our process from a later one that was given the same pid.
running() { [[ -f $dir/$1.pid ]] && grep -qsF "$dir/" "/proc/$(<"$dir/$1.pid")/cmdline"; }

launch() {
  local name=$1
  shift
  GOGC=${GOGC:-200} setsid "$dir/bin/$name" "$@" </dev/null >>"$dir/$name.log" 2>&1 &
  echo $! >"$dir/$name.pid"
  disown
  while ! running "$name" && [[ -e /proc/$!/exe ]]; do sleep 0.02; done
}

# Nothing here is worth a graceful shutdown, which takes the API server up to a minute.
terminate() {
  if running "$1"; then kill -KILL "$(<"$dir/$1.pid")" || true; fi
  while running "$1"; do sleep 0.05; done
}

# Waits until COMMAND succeeds, for as long as the program NAME lives.
await() {
  local name=$1 deadline=$((SECONDS + 300))
  shift
  until sleep 0.25 && "$@" >/dev/null 2>&1; do
    if ! running "$name" || ((SECONDS > deadline)); then
      tail -n 20 "$dir/$name.log" >&2
      die "$name did not start; the end of its log is above"
    fi
  done
}

# Makes NAME.key and NAME.crt.
certify() {
  local name=$1 subject=$2
  shift 2
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 30 -subj "$subject" \
    -keyout "$dir/$name.key" -out "$dir/$name.crt" "$@" 2>"$dir/openssl.log" || die "$(<"$dir/openssl.log")"
}

make_credentials() {
  local signed=(-CA "$dir/ca.crt" -CAkey "$dir/ca.key" -addext 'basicConstraints=critical,CA:FALSE')
  certify ca /CN=ballast-local-ca
  certify server /CN=kube-apiserver "${signed[@]}" -addext subjectAltName=IP:127.0.0.1,DNS:localhost
  certify admin /O=system:masters/CN=admin "${signed[@]}"
  certify accounts /CN=service-accounts
  openssl rand -hex 16 >"$dir/token"
  echo "$(<"$dir/token"),admin,admin,system:masters" >"$dir/tokens.csv"
}

# Prints a kubeconfig whose user has the given fields.
print_kubeconfig() {
  cat <<END
apiVersion: v1
kind: Config
current-context: ballast-local
contexts:
- name: ballast-local
  context: {cluster: ballast-local, user: ballast-local}
clusters:
- name: ballast-local
  cluster: {server: "$(<"$dir/server")", certificate-authority: "$dir/ca.crt"}
users:
- name: ballast-local
  user: {$1}
END
}

start_etcd() {
  local client peer
  client=http://127.0.0.1:$(free_port)
  peer=http://127.0.0.1:$(free_port)
  echo "$client" >"$dir/etcd.url"
  launch etcd --data-dir "$dir/etcd" --unsafe-no-fsync --logger zap --log-level warn \
    --listen-client-urls "$client" --advertise-client-urls "$client" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
  await etcd request "$client/health"
}

start_apiserver() {
  local server flags
  server=$(<"$dir/server")
  mapfile -t flags <"$dir/apiserver.flags"
  # One that was killed loses its command line before it has closed its port.
  for _ in {1..200}; do
    grep -qs ":$(printf %04X "${server##*:}") 00000000:0000 0A " /proc/net/tcp || break
    sleep 0.05
  done
  launch kube-apiserver --etcd-servers "$(<"$dir/etcd.url")" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "${server##*:}" \
    --tls-cert-file "$dir/server.crt" --tls-private-key-file "$dir/server.key" \
    --authorization-mode RBAC --client-ca-file "$dir/ca.crt" --token-auth-file "$dir/tokens.csv" \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file "$dir/accounts.crt" --service-account-signing-key-file "$dir/accounts.key" \
    --service-cluster-ip-range 10.96.0.0/16 --endpoint-reconciler-type none \
    --disable-admission-plugins ServiceAccount "${flags[@]}"
  await kube-apiserver request --cacert "$dir/ca.crt" "$server/readyz"
}

# Arguments are further flags.
start_controller_manager() {
  local controllers=deployment,replicaset,statefulset,replicationcontroller,horizontalpodautoscaling
  controllers+=,resourcequota,namespace,garbagecollector,clusterrole-aggregation
  if running kube-scheduler; then controllers+=,disruption,nodelifecycle,taint-eviction-controller,podgc; fi
  launch kube-controller-manager --kubeconfig "$dir/kubeconfig" --controllers "$controllers" \
    --leader-elect=false --secure-port 0 --kube-api-qps 500 --kube-api-burst 1000 \
    --horizontal-pod-autoscaler-sync-period 2s "$@"
  await kube-controller-manager aggregated_a_role
}

start_scheduler() {
  launch kube-scheduler --kubeconfig "$dir/kubeconfig" --leader-elect=false --secure-port 0 \
    --kube-api-qps 500 --kube-api-burst 1000 --v 1
  await kube-scheduler grep "Starting Kubernetes Scheduler" "$dir/kube-scheduler.log"
}

# The first sign that the controllers are at work.
aggregated_a_role() {
  request --cacert "$dir/ca.crt" --cert "$dir/admin.crt" --key "$dir/admin.key" \
    "$(<"$dir/server")/apis/rbac.authorization.k8s.io/v1/clusterroles/view" | grep '"verbs"'
}

install_crds() {
  kubectl create --validate=false --filename "$here/../crds" >/dev/null
  await kube-apiserver kubectl wait --for condition=Established --all customresourcedefinitions
}

# Prefers memory, unless it is as small as a container's default: etcd reserves 128 MB at once.
make_directory() {
  local parent=${TMPDIR:-/tmp}
  if [[ -w /dev/shm ]] && (($(df --output=avail -m /dev/shm | tail -n 1) > 2048)); then parent=/dev/shm; fi
  dir=$(mktemp -d "$parent/ballast-plane.XXXXXX")
  mkdir "$dir/bin"
}

start() {
  local owner=$PPID manager=true crds=true nodes=false audit=false flags=() manager_flags=()
  local programs=(etcd kube-apiserver kubectl) paths
  while (($#)); do
    case $1 in
      --owner) owner=${2:?--owner needs a pid} && shift ;;
      --no-controller-manager) manager=false ;;
      --nodes) nodes=true ;;
      --no-crds) crds=false ;;
      --audit) audit=true ;;
      --apiserver-flag) flags+=("${2:?--apiserver-flag needs a flag}") && shift ;;
      --manager-flag) manager_flags+=("${2:?--manager-flag needs a flag}") && shift ;;
      *) usage ;;
    esac
    shift
  done
  if $manager; then programs+=(kube-controller-manager); fi
  if $nodes; then programs+=(kube-scheduler); fi
  paths=$("$here/binaries.sh" "${programs[@]}")

  make_directory
  trap stop EXIT
  # In a session of its own, so that whatever kills the owner's process group leaves it to clean up.
  setsid "$here/control-plane.sh" watch-owner "$dir" "$owner" </dev/null >/dev/null 2>&1 &
  while read -r path; do ln -s "$(realpath --no-symlinks "$path")" "$dir/bin/"; done <<<"$paths"
  if $audit; then
    printf '%s\n' 'apiVersion: audit.k8s.io/v1' 'kind: Policy' 'omitStages: [RequestReceived]' \
      'rules: [{level: Metadata}]' >"$dir/audit.yaml"
    flags+=("--audit-policy-file=$dir/audit.yaml" "--audit-log-path=$dir/audit.log" --audit-log-maxsize=100000)
  fi
  for flag in "${flags[@]}"; do echo "$flag"; done >"$dir/apiserver.flags"
  make_credentials
  start_etcd
  echo "https://127.0.0.1:$(free_port)" >"$dir/server"
  print_kubeconfig "client-certificate: \"$dir/admin.crt\", client-key: \"$dir/admin.key\"" >"$dir/kubeconfig"
  start_apiserver
  # The controller manager looks for new kinds only every 30 seconds, so the CRDs go first.
  if $crds; then install_crds; fi
  if $nodes; then start_scheduler; fi
  if $manager; then start_controller_manager "${manager_flags[@]}"; fi
  trap - EXIT
}

stop() {
  for name in kube-scheduler kube-controller-manager kube-apiserver etcd; do terminate "$name"; done
  rm -rf "$dir"
}

run() {
  local options=()
  while (($#)) && [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  (($# > 1)) || usage
  shift
  start --owner $$ "${options[@]}"
  trap stop EXIT
  KUBECONFIG=$dir/kubeconfig KUBECACHEDIR=$dir/cache BALLAST_CONTROL_PLANE=$dir PATH=$dir/bin:$PATH env "$@"
}

watch_owner() {
  trap stop EXIT
  # A process that has ended keeps its /proc entry until it is reaped, but loses its executable at once.
  while [[ -d $dir && -e /proc/$1/exe ]]; do sleep 1; done
}

compact() {
  local etcd revision
  etcd=$(<"$dir/etcd.url")/v3/kv
  # The write keeps the newest resource version that a client has seen from surviving.
  revision=$(request "$etcd/put" --data '{"key": "Y29tcGFjdGVk"}' | jq -r .header.revision)
  request "$etcd/compaction" --data "{\"revision\": $revision, \"physical\": true}" >/dev/null
}

login() {
  local token
  token=$(kubectl create token "$2" --namespace "$1" --duration 24h)
  print_kubeconfig "token: \"$token\""
}

(($#)) || usage
command=$1
shift
if [[ ! $command =~ ^(start|run|free-port)$ ]]; then
  (($#)) || usage
  dir=${1%/}
  shift
  [[ ${dir##*/} == ballast-plane.* && -d $dir/bin ]] || die "$dir is not the directory of a control plane"
  dir=$(realpath --no-symlinks "$dir")
fi
case $command/$# in
  start/*)
    start "$@"
    echo "$dir"
    ;;
  run/*) run "$@" ;;
  free-port/0) free_port ;;
  stop/0) stop ;;
  kill-apiserver/0) terminate kube-apiserver ;;
  start-apiserver/0) running kube-apiserver || start_apiserver ;;
  compact/0) compact ;;
  login/2) login "$@" ;;
  watch-owner/1) watch_owner "$1" ;;
  *) usage ;;
esac
