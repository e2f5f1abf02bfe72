#!/usr/bin/env bash
# Takes Balancers through a bad release, a drain, a zone's outage and a dependency's, on a throwaway control plane.
#
#   demo.sh BUILD_DIR [--keep]
set -euo pipefail
shopt -s inherit_errexit

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
build=$(realpath "${1:?usage: demo.sh BUILD_DIR [--keep]}")
keep=${2:-}
cd "$here/../.."

bold='' dim='' green='' yellow='' red='' plain=''
if [[ -t 1 && -z ${NO_COLOR:-} ]]; then
  bold=$'\e[1m' dim=$'\e[2m' green=$'\e[32m' yellow=$'\e[33m' red=$'\e[31m' plain=$'\e[0m'
fi

heading() { printf '\n%s\n' "$bold$*$plain"; }

show() {
  echo "$dim\$ $*$plain"
  "$@"
}

# Starts a program that cannot outlive this script.
launch() {
  setpriv --pdeathsig KILL "$build/$1" "${@:2}" >"$plane/$1.log" 2>&1 &
  children+=($!)
}

clean_up() {
  if ((${#children[@]})); then kill "${children[@]}" 2>/dev/null || true; fi
  wait
  "$here/control-plane.sh" stop "$plane"
  heading "The control plane is gone."
}

# Gives the played kubelet's settings to the zones named after them.
set_zones() {
  local zone data=''
  for zone in "${@:2}"; do data+="${data:+, }\"zone-$zone\": \"$1\""; done
  kubectl patch configmap zones --patch "{\"data\": {$data}}" >/dev/null
}

# Gives each of these zones two nodes.
add_nodes() {
  local zone node
  for zone in "$@"; do
    for node in "$zone"-{1,2}; do
      jq --null-input --arg node "$node" --arg zone "zone-$zone" '{apiVersion: "v1", kind: "Node",
        metadata: {name: $node, labels: {"topology.kubernetes.io/zone": $zone, "kubernetes.io/hostname": $node}},
        status: {capacity: {pods: "110", cpu: "8", memory: "32Gi"}}}'
    done
  done | kubectl create -f - >/dev/null
}

# One line of the Balancer's status: a mark for each replica, then the Ready count.
draw() {
  jq --raw-output --arg green "$green" --arg yellow "$yellow" --arg red "$red" --arg plain "$plain" '
    def marks($count; $mark): [range($count // 0) | $mark] | join("");
    select(.status.targets) | (.status.targets | map(
      "\(.name) \($green)\(marks(.ready; "●"))\($yellow)\(marks(.starting; "○"))\($red)\(marks(.failing; "◌"))\(marks(.stuck; "✕"))\($plain)"
      + marks(7 - (.ready // 0) - (.starting // 0) - (.failing // 0) - (.stuck // 0); " ")) | join(" "))
    + " \(.status.readyReplicas // 0) Ready"
    + (.status.targets | map(select(.cause) | "   \(.name): \(if .stuck > 0 or .leaving > 0 then .cause else "recovering" end)") | join(""))'
}

give_up() {
  tail "$plane/ballast.log" "$plane/played-kubelet.log" >&2
  echo "demo: $1" >&2
  exit 1
}

# Prints a line with the seconds since `began`, unless it is the `last` again.
print_change() {
  if [[ $1 != "$last" ]]; then printf '%s%4ds%s  %s\n' "$dim" $((SECONDS - began)) "$plain" "$1"; fi
  last=$1
}

# Draws each change until the targets have these Ready counts, such as 3/3/3, and hold this many replicas in all.
# A third argument is a process that must have ended too.
follow() {
  local goal="$1 $2" began=$SECONDS balancer last='' state=''
  until [[ $state =~ ^$goal$ && ! -e /proc/${3:-none}/exe ]]; do
    if ((SECONDS - began > 180)); then give_up "the targets did not reach $1"; fi
    sleep 0.4
    balancer=$(kubectl get balancer web --output json)
    print_change "$(draw <<<"$balancer")"
    state=$(jq --raw-output '.status.targets // [] | "\(map(.ready // 0) | join("/")) \(map(.desired) | add)"' <<<"$balancer")
  done
}

# Drains a node, and says how many pods served at the worst moment, by a watch that misses no step.
drain() {
  local watch draining
  touch "$plane/pods.json"
  setpriv --pdeathsig KILL kubectl get pods --watch --output-watch-events --output json >"$plane/pods.json" &
  watch=$!
  until (($(grep -c '"ADDED"' "$plane/pods.json") >= 9)); do sleep 0.1; done
  echo "$dim\$ kubectl drain $1$plain"
  kubectl drain "$1" --timeout 3m >"$plane/drain.log" 2>&1 &
  draining=$!
  follow 3/3/3 9 "$draining"
  wait "$draining" || give_up "the drain failed: $(tail -n 1 "$plane/drain.log")"
  kill "$watch"
  wait "$watch" || true
  jq --null-input --raw-output '[foreach inputs as {type: $type, object: $pod} ({};
      .[$pod.metadata.name] = ($type != "DELETED" and $pod.metadata.deletionTimestamp == null
        and any($pod.status.conditions[]?; .type == "Ready" and .status == "True"));
      map(select(.)) | length)][8:] | "The node is empty, and the fewest pods that served at any moment were \(min)."' "$plane/pods.json"
  kubectl uncordon "$1" >/dev/null
}

# How many pods serve under Ballast, and how many in the namespace `alone`.
count_ready() {
  kubectl get pods --all-namespaces --output json | jq --raw-output '
    [.items[] | select(.metadata.deletionTimestamp == null)
      | select(any(.status.conditions[]?; .type == "Ready" and .status == "True")) | .metadata.namespace]
    | "\(map(select(. == "default")) | length) \(map(select(. == "alone")) | length)"'
}

# Makes every pod unready for this many seconds, and draws both services until each has nine that serve again.
compare() {
  local began=$SECONDS last='' over='' ours theirs ours_whole='' theirs_whole=''
  set_zones '{startSeconds: 2, warmSeconds: 8, health: unready}' a b c
  until [[ $ours_whole && $theirs_whole ]]; do
    if ((SECONDS - began > 180)); then give_up "the services did not recover"; fi
    if [[ ! $over ]] && ((SECONDS - began >= $1)); then
      set_zones '{startSeconds: 2, warmSeconds: 8}' a b c
      print_change "The dependency is back."
      over=yes
    fi
    sleep 0.4
    read -r ours theirs < <(count_ready)
    print_change "left alone: $theirs Ready    with Ballast: $(kubectl get balancer web --output json | draw)"
    if [[ $over ]] && ((ours >= 9)); then : "${ours_whole:=$((SECONDS - began))}"; fi
    if [[ $over ]] && ((theirs >= 9)); then : "${theirs_whole:=$((SECONDS - began))}"; fi
  done
  echo "Whole again after ${ours_whole}s with Ballast, and after ${theirs_whole}s left alone."
  set_zones '{startSeconds: 2}' a b c
}

show_metrics() {
  echo "$dim\$ curl $metrics$plain"
  curl --fail --silent --show-error --noproxy '*' "$metrics" | grep -E "^ballast_($1)"
}

heading "Starting a Kubernetes control plane on loopback, with six nodes. Only the kubelet is played."
children=()
plane=$("$here/control-plane.sh" start --nodes --owner $$)
trap clean_up EXIT
trap 'exit 130' INT TERM
export KUBECONFIG=$plane/kubeconfig KUBECACHEDIR=$plane/cache PATH=$plane/bin:$build:$PATH
address=127.0.0.1:$("$here/control-plane.sh" free-port)
metrics=http://$address/metrics
kubectl create configmap zones --from-literal=zone-{a,b,c}='{startSeconds: 2}' >/dev/null
add_nodes a b c
launch played-kubelet "$KUBECONFIG" --nodes
launch ballast run --kubeconfig "$KUBECONFIG" --metrics-bind-address "$address"

heading "1. One Deployment, spread over three zones by one command. A release reaches one pod, and then a zone at a time."
show kubectl create deployment checkout --image checkout:v1 --replicas 10
kubectl rollout status deployment/checkout --timeout 3m >/dev/null
show ballast adopt deployment/checkout --by topology.kubernetes.io/zone --apply --timeout 3m
show kubectl set image deployment/checkout checkout=checkout:v2
show ballast rollout status checkout --timeout 3m

heading "2. The next release crashes. It stops at its canary, and all ten pods go on serving."
kubectl patch deployment checkout --patch '{"spec": {"progressDeadlineSeconds": 5, "template": {
  "metadata": {"annotations": {"played-kubelet/health": "crash-loop"}},
  "spec": {"containers": [{"name": "checkout", "image": "checkout:v3"}]}}}}' >/dev/null
if show ballast rollout status checkout --timeout 3m; then give_up "the bad release did not halt"; fi
show ballast status checkout
show kubectl rollout undo deployment/checkout
show ballast rollout status checkout --timeout 3m
kubectl delete balancer/checkout deployment/checkout --cascade=foreground >/dev/null

heading "3. Nine replicas over three zones.   $plain$green●$plain Ready  $yellow○$plain starting  $red◌$plain failing  $red✕$plain stuck"
show kubectl apply -f deploy/examples/three-zones.yaml
echo "${dim}The timeouts are cut to 5 seconds, so that there is less to wait for.$plain"
kubectl patch balancer web --type merge --patch '{"spec": {"policy": {"fallback":
  {"startupTimeoutSeconds": 5, "readinessTimeoutSeconds": 5, "recoverySeconds": 5}}}}' >/dev/null
follow 3/3/3 9

heading "4. A node is drained. A budget holds each eviction until Ballast has a replacement Ready."
show kubectl apply -f deploy/examples/disruption-budget.yaml
drain "$(kubectl get pods --selector zone=b --output jsonpath='{.items[0].spec.nodeName}')"

heading "5. Zone a loses its nodes. The other zones cover for it at once, and one pod stays behind as a probe."
show kubectl delete nodes a-1 a-2
follow 0/5/4 '.*'
echo "${dim}The dead pods still look Ready. Kubernetes would remove them within a minute; the demo does so now.$plain"
kubectl delete pods --selector zone=a --force >/dev/null 2>&1
follow 0/5/4 10
show kubectl get balancers
show_metrics 'target_(stuck|substitute)'

heading "6. Zone a comes back. The substitutes go once its pods have stayed Ready."
add_nodes a
follow 3/3/3 9

heading "7. A dependency of every zone fails for 15 seconds. No substitute can help, so Ballast cuts no pod."
echo "${dim}Copies of the Deployments run beside it, with no controller. A new pod would need 10 seconds.$plain"
kubectl create namespace alone >/dev/null
kubectl get deployments --output json |
  jq '.items[] | {apiVersion, kind, spec, metadata: {name: .metadata.name, namespace: "alone"}}' |
  kubectl create -f - >/dev/null
kubectl wait deployments --namespace alone --all --for condition=Available --timeout 3m >/dev/null
compare 15
kubectl delete deployments --namespace alone --all >/dev/null

heading "8. What Ballast did, and why."
echo "$dim\$ kubectl get events$plain"
kubectl get events --field-selector involvedObject.kind=Balancer,involvedObject.name=web --no-headers \
  --output custom-columns=REASON:.reason,MESSAGE:.message
show_metrics 'operations|target_ready'
echo "$dim\$ ballast history$plain"
"$build/ballast" history

if [[ $keep == --keep ]]; then
  port=$("$here/control-plane.sh" free-port)
  setpriv --pdeathsig KILL "$build/ballast" ui --port "$port" >"$plane/ui.log" 2>&1 &
  children+=($!)
  heading "It stays up until you press Ctrl-C. Watch it at http://127.0.0.1:$port/ and, in another terminal, try:"
  cat <<END
  export KUBECONFIG=$KUBECONFIG PATH=$plane/bin:$build:\$PATH
  kubectl scale balancer web --replicas 15
  kubectl patch configmap zones -p '{"data": {"zone-b": "{health: crash-loop}"}}'
  kubectl cordon c-1
  ballast status
  curl $metrics
  tail -f $plane/ballast.log
END
  trap 'exit 0' INT
  wait "${children[@]}"
fi
