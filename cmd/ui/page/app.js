// Lays out what cmd/ui/views.cpp sends. Text enters the page only as text nodes and attribute values.

const ROWS_AT_FIRST = 200;
const RETRY_MS = 1000;
// Well above the longest that the server holds an answer back.
const PATIENCE_MS = 15000;

const main = document.querySelector('main');
const parameter = name => new URLSearchParams(location.search).get(name) ?? '';

function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

// Changes only what differs, so that focus, selection and scrolling outlast an update.
function morph(parent, wanted) {
  const present = [...parent.childNodes];
  present.slice(wanted.length).forEach(node => node.remove());
  wanted.forEach((next, i) => {
    const node = present[i];
    if (!node) return parent.append(next);
    if (node.isEqualNode(next)) return;
    if (node.nodeName !== next.nodeName || !node.attributes) return node.replaceWith(next);
    for (const {name} of [...node.attributes]) if (!next.hasAttribute(name)) node.removeAttribute(name);
    for (const {name, value} of next.attributes) node.setAttribute(name, value);
    morph(node, [...next.childNodes]);
  });
}

const table = (headings, rows) => h('div', {class: 'scroll'}, h('table', {},
  h('thead', {}, h('tr', {}, headings.map(text => h('th', {scope: 'col'}, text)))),
  h('tbody', {}, rows.map(cells => h('tr', {}, cells.map(cell => h('td', {}, cell)))))));
const figures = pairs => h('dl', {}, pairs.filter(([, value]) => value || value === 0)
  .map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value))));
const state = word => h('span', {class: /^\w+$/.test(word) && `state ${word}`}, word);
const aside = text => h('p', {class: 'dim'}, text);
const legend = parts => h('p', {class: 'legend'},
  Object.entries(parts).map(([part, meaning]) => [h('i', {class: part}), meaning]));
const pathOf = ({namespace, name}) => `${encodeURIComponent(namespace)}/${encodeURIComponent(name)}`;
const link = balancer => h('a', {href: `/balancers/${pathOf(balancer)}`}, `${balancer.namespace}/${balancer.name}`);

function bar(parts, full, size = '') {
  const shown = Object.entries(parts).filter(([, count]) => count > 0);
  const label = shown.map(([part, count]) => `${count} ${part}`).join(', ') || 'empty';
  return h('span', {class: `bar ${size}`, role: 'img', 'aria-label': label, title: label},
    shown.map(([part, count]) => h('i', {class: part, style: `width: ${100 * count / Math.max(full, 1)}%`})));
}

const sizeOf = pods => pods.ready + pods.starting + pods.stuck;
const podsBar = ({ready, starting, stuck}, full = ready + starting + stuck) => bar({ready, starting, stuck}, full);
const podsLegend = () => legend({ready: 'Ready', starting: 'Starting', stuck: 'Failing or stuck'});

function withParameter(name, value) {
  const url = new URL(location);
  if (value) url.searchParams.set(name, value); else url.searchParams.delete(name);
  return url.pathname + url.search;
}

const sumCard = sum => h('section', {class: sum.troubled ? 'card troubled' : 'card'},
  h('h3', {}, sum.value ?? h('span', {class: 'dim'}, 'No such label')),
  podsBar(sum.replicas),
  h('p', {}, `${sum.replicas.ready} of ${sum.replicas.desired} replicas Ready, in ${sum.balancers} Balancer`,
    sum.balancers > 1 && 's'),
  sum.troubled > 0 && h('p', {class: 'state bad'}, `${sum.troubled} in trouble here`),
  sum.note && aside(sum.note));

function fleet(view) {
  const by = parameter('by') || 'zone';
  const words = parameter('q').toLowerCase().split(/\s+/);
  const found = view.balancers.filter(one => {
    const text = `${one.namespace}/${one.name} ${one.state} ${one.note}`.toLowerCase();
    return (one.problem || !parameter('problems')) && words.every(word => text.includes(word));
  });
  const shown = parameter('all') ? found : found.slice(0, ROWS_AT_FIRST);
  const sums = view.sums.slice(0, ROWS_AT_FIRST);
  return [
    h('h1', {}, 'Fleet'),
    h('p', {id: 'summary'}, view.summary),
    h('div', {class: 'bar-of-controls'}, h('h2', {}, h('label', {for: 'by'}, 'Targets by')),
      h('select', {id: 'by'}, [...new Set(['zone', by, ...view.labels])].map(key => h('option', {}, key)))),
    h('div', {class: 'cards'}, sums.map(sumCard),
      sums.length < view.sums.length && aside(`And ${view.sums.length - sums.length} more.`)),
    h('div', {class: 'bar-of-controls'}, h('h2', {}, 'Balancers'),
      h('input', {id: 'q', type: 'search', 'aria-label': 'Search', placeholder: 'Search by name, state or cause ( / )'}),
      h('label', {}, h('input', {id: 'problems', type: 'checkbox'}), ' Problems only')),
    table(['Balancer', 'State', 'Ready', 'Pods', 'For', 'Note'],
      shown.map(one => [link(one), state(one.state), one.ready, podsBar(one.pods), one.age, one.note])),
    found.length ? podsLegend() : aside(view.balancers.length ? 'None matches.' : 'There are no Balancers.'),
    shown.length < found.length &&
      h('p', {}, h('a', {href: withParameter('all', '1')}, `Show the other ${found.length - shown.length}`)),
  ];
}

// `named` adds the column that tells several Balancers apart.
function story(view, named) {
  const first = cell => named ? [cell] : [];
  return [
    h('p', {}, view.summary),
    h('div', {}, view.outages.map(outage => h('p', {}, h('b', {}, outage)))),
    view.incidents.length > 0 && table([...first('Balancer'), ...view.figureNames],
      view.incidents.map(one => [...first(link(one)), ...one.figures])),
    h('h2', {}, 'Timeline'),
    table(['Time', ...first('Balancer'), 'Event', 'Ready', 'What happened'], view.timeline.map(
      one => [one.time, ...first(one.many || link(one)), state(one.event), one.ready, one.message])),
    view.omitted > 0 && aside(`ballast history has the ${view.omitted} earlier ones.`),
  ];
}

const release = ({version, state: word, message, original, copies}) => [
  h('h2', {}, 'Release'),
  h('p', {}, state(word), ` ${version}: ${message}`),
  table(['Target', 'Deployment', 'Version', 'State'], [original, ...copies].filter(Boolean)
    .map(one => [one.name, one.deployment, one.version, state(one.state)])),
];

function balancer(view) {
  const largest = Math.max(...view.targets.map(target => sizeOf(target.pods)));
  const price = amount => amount?.toLocaleString('en', {maximumFractionDigits: 4});
  const ifPriced = cell => view.targets.some(target => target.cost !== null) ? [cell] : [];
  const labels = name => Object.entries(view.status.targets.find(one => one.name === name).labels ?? {})
    .map(([key, value]) => h('small', {title: key}, ` ${value}`));
  return [
    h('h1', {}, `${view.namespace}/${view.name}`),
    figures([['State', state(view.state)], ['For', view.age], ['Ready', view.ready],
      ['Cost an hour', price(view.status.cost)], ['Added by fallback', price(view.status.fallbackCost)]]),
    h('div', {}, view.notes.map(note => h('p', {class: 'wait'}, note))),
    h('h2', {}, 'Targets'),
    table(['Target', 'Workload', 'Desired', 'Ready', 'Pods', ...ifPriced('Cost of one'), 'Note'],
      view.targets.map(({name, workload, pods, cost, note}) =>
        [[name, labels(name)], workload, pods.desired, pods.ready, podsBar(pods, largest), ...ifPriced(price(cost)), note])),
    podsLegend(),
    h('section', {}, view.status.release && release(view.status.release)),
    h('div', {class: 'bar-of-controls'}, h('h2', {}, 'Incidents'),
      h('a', {href: `/report/${pathOf(view)}`, target: '_blank'}, 'Charts for the post-mortem')),
    story(view.history, false),
  ];
}

function evacuation({name, age, targets, namespaces, balancers, reason, expires, status}) {
  const ready = status.conditions[0];
  const counts = {moved: status.movedReplicas, remaining: status.remainingReplicas};
  const scope = [targets, namespaces.length && `in ${namespaces.join(', ')}`, balancers && `of Balancers ${balancers}`];
  return h('section', {},
    h('h2', {}, name),
    aside(`Targets ${scope.filter(Boolean).join(' ')}${reason && `: ${reason}`}`),
    figures([['State', state(ready?.reason ?? 'Unknown')], ['Age', age], ['Expires', expires],
      ['Balancers', status.balancers], ['Targets empty', `${status.emptyTargets}/${status.targets}`],
      ['Replicas moved', counts.moved], ['Remaining', counts.remaining]]),
    bar(counts, counts.moved + counts.remaining, 'long'),
    h('p', {}, ready?.message ?? 'No controller has reported on it.'),
    status.blocked.length > 0 && table(['Blocked', 'Target', 'Replicas', 'Why'], status.blocked.map(one => {
      const [namespace, name] = one.balancer.split('/');
      return [link({namespace, name}), one.target, one.replicas, `${one.reason}: ${one.message}`];
    })));
}

const uses = (list = [], omitted = 0) =>
  [...list.map(use => `${use.name} ${use.used}`), ...omitted ? [`${omitted} more`] : []].join(', ');

function queueRow(queue, share, size) {
  const steps = queue.path.split('.');
  const used = share.used - share.borrowed;
  const room = share.max - share.guaranteed - share.borrowed;
  return [
    h('span', {style: `padding-left: ${18 * (steps.length - 1)}px`, title: queue.path},
      steps.length > 1 && h('span', {class: 'dim'}, '└ '), steps.at(-1), ' ',
      queue.state !== 'Running' && state(queue.state)),
    bar({used, idle: share.guaranteed - used, borrowed: share.borrowed, room}, size, 'long'),
    share.guaranteed, share.max, share.demand, share.granted, h('b', {}, share.used), share.borrowed,
    [`${share.activeClaims} active`, share.waitingClaims > 0 && h('span', {class: 'wait'}, `, ${share.waitingClaims} waiting`)],
    uses(share.namespaces, share.omittedNamespaces),
  ];
}

const pool = ({name, notes, partitions, queues}) => h('section', {},
  notes.map(note => h('p', {class: 'wait'}, `${name}: ${note}`)),
  partitions.map((partition, i) => [
    h('h2', {}, `${name}, partition ${partition.name} `, h('small', {}, `${partition.used} of ${partition.size} used`)),
    'realSize' in partition && h('p', {class: 'bad'}, `Its real size is ${partition.realSize}: the scheduler finds no more room`),
    partition.unqueued > 0 && h('p', {class: 'bad'},
      `${partition.unqueued} of them by claims that no queue admits (${uses(partition.unqueuedNamespaces)})`),
    table(['Queue', 'Share', 'Guaranteed', 'Max', 'Demand', 'Granted', 'Used', 'Borrowed', 'Claims', 'Namespaces'],
      queues.map(queue => queueRow(queue, queue.partitions[i], partition.size))),
  ]));

const VIEWS = {
  '': fleet,
  balancers: balancer,
  history: view => [h('h1', {}, 'History'), story(view, true)],
  evacuations: ({evacuations}) => [h('h1', {}, 'Evacuations'),
    evacuations.length ? evacuations.map(evacuation) : aside('There are no Evacuations.')],
  queues: ({pools}) => [h('h1', {}, 'Queues'), pools.map(pool), pools.length
    ? legend({used: 'Used', idle: 'Guaranteed but idle', borrowed: 'Borrowed', room: 'May borrow'})
    : aside('There are no CapacityPools.')],
};

// The server's last answer for the present view, and how to stop asking for the next.
let answer = null;
let following = null;

function draw() {
  const absence = answer?.listed ? 'There is no such Balancer.' : answer?.warning ? '' : 'Loading…';
  const content = answer?.view ? VIEWS[location.pathname.split('/')[1]](answer.view) : aside(absence);
  const focused = main.contains(document.activeElement) && document.activeElement.closest('td')
    && document.activeElement.getAttribute('href');
  morph(main, [...h('div', {}, content).childNodes]);
  // Rows change places as Balancers get better or worse, and the focus goes with its own.
  if (focused && document.activeElement.getAttribute('href') !== focused) {
    main.querySelector(`a[href="${CSS.escape(focused)}"]`)?.focus({preventScroll: true});
  }
  for (const control of main.querySelectorAll('input, select')) {
    const value = parameter(control.id) || (control.id === 'by' ? 'zone' : '');
    if (control.type === 'checkbox') control.checked = Boolean(value);
    else if (control.value !== value) control.value = value;
  }
  document.title = [main.querySelector('h1')?.textContent, 'Ballast'].filter(Boolean).join(' · ');
}

function warn(text) {
  const warning = document.querySelector('#warning');
  if (warning.textContent !== text) warning.textContent = text;
  main.classList.toggle('stale', Boolean(text));
}

const dataPath = () => location.pathname === '/'
  ? `/fleet/${(parameter('by') || 'zone').replace(/[^\w./-]/g, '')}` : location.pathname;

async function follow() {
  following?.abort();
  const {signal} = following = new AbortController();
  const path = dataPath();
  for (const tab of document.querySelectorAll('nav a')) {
    if (tab.pathname === location.pathname) tab.setAttribute('aria-current', 'page');
    else tab.removeAttribute('aria-current');
  }
  for (let revision = 'none'; !signal.aborted;) {
    // A browser has only a few connections to one server, so a tab that is out of sight holds none.
    if (document.hidden && answer) return;
    try {
      const response = await fetch(`/data/${revision}${path}`,
        {signal: AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)])});
      answer = await response.json();
    } catch {
      if (signal.aborted) return;
      revision = 'none';
      warn('ballast ui is not answering, so this may be out of date.');
      await new Promise(resolve => setTimeout(resolve, RETRY_MS));
      continue;
    }
    revision = answer.revision;
    document.querySelector('#scope').textContent = answer.scope;
    warn(answer.warning);
    draw();
  }
}

function open() {
  answer = null;
  main.replaceChildren();
  follow();
}

document.addEventListener('click', event => {
  const anchor = event.target.closest('a');
  if (!anchor || anchor.target || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const before = dataPath();
  history.pushState(null, '', anchor.href);
  if (dataPath() === before) return draw();
  open();
  main.focus();
});

main.addEventListener('input', ({target}) => {
  const value = target.type === 'checkbox' ? target.checked && '1' : target.value;
  history.replaceState(null, '', withParameter(target.id, value));
  if (target.id === 'by') follow(); else draw();
});

document.addEventListener('keydown', event => {
  const search = document.querySelector('#q');
  if (event.key === '/' && search && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener('visibilitychange', follow);
addEventListener('popstate', open);
open();
