// The map: a dot for each sampled document, on a canvas that can be dragged and zoomed.

const canvas = byId("map");
const points = records(data.points);
const view = { x: 0.5, y: 0.5, zoom: 1 };
const extent = ["x", "y"].map((axis) => 2 * Math.max(0.01, ...data.points[axis].map((v) => v - 0.5)));
let labels = [];

for (const cluster of clusters) cluster.points = [];
for (const point of points) clusters[point.cluster].points.push(point);
const mapped = clusters.filter((cluster) => cluster.points.length).sort((a, b) => b.size - a.size);
const taken = new Set();
for (const cluster of mapped) {
  // A short label, unlike those of larger clusters if it can be, and a longer one.
  const parts = cluster.name.split(", ");
  cluster.labels = [parts.find((part) => !taken.has(part)) ?? parts[0], parts.slice(0, 2).join(", ")];
  taken.add(cluster.labels[0]);
  // Medians keep the label on the bulk of a cluster that lies in several pieces.
  for (const axis of ["x", "y"]) {
    const values = cluster.points.map((point) => point[axis]).sort((a, b) => a - b);
    cluster[axis] = values[values.length >> 1];
  }
}

function mapScale() {
  const fitted = Math.min((canvas.clientWidth - 50) / extent[0], (canvas.clientHeight - 30) / extent[1]);
  return view.zoom * fitted;
}

function projection() {
  const [scale, x, y] = [mapScale(), canvas.clientWidth / 2, canvas.clientHeight / 2];
  return (place) => [x + (place.x - view.x) * scale, y - (place.y - view.y) * scale];
}

const isLit = (cluster) => (state.matches ? state.matches.has(cluster) : overlaps(state.selected, cluster));

function drawMap() {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, window.devicePixelRatio];
  [canvas.width, canvas.height] = [width * ratio, height * ratio];
  const context = canvas.getContext("2d");
  context.scale(ratio, ratio);
  const [project, theme] = [projection(), getComputedStyle(canvas)];
  const radius = Math.min(6, Math.max(1.5, (0.15 * width * view.zoom ** 0.5) / points.length ** 0.5));
  const [lit, others] = [mapped.filter(isLit), mapped.filter((cluster) => !isLit(cluster))];
  for (const cluster of [...others, ...lit]) {
    context.fillStyle = cluster.color;
    context.globalAlpha = isLit(cluster) ? 0.9 : 0.16;
    context.beginPath();
    for (const [x, y] of cluster.points.map(project)) {
      context.moveTo(x + radius, y);
      context.arc(x, y, radius, 0, 2 * Math.PI);
    }
    context.fill();
  }
  context.globalAlpha = 1;
  drawLabels(context, [...lit, ...others], project, theme);
}

// Label the clusters in the order given, leaving out those that would crowd an earlier label.
function drawLabels(context, ordered, project, theme) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const isRoomy = width * view.zoom > 190 * clusters.length ** 0.5;
  Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round", lineWidth: 4 });
  context.font = `600 ${isRoomy ? 13 : 12}px ${theme.fontFamily}`;
  context.strokeStyle = theme.getPropertyValue("--card");
  const colors = ["--muted", "--ink"].map((name) => theme.getPropertyValue(name));
  labels = [];
  for (const cluster of ordered) {
    const [middle, y] = project(cluster);
    if (middle < 0 || middle > width || y < 0 || y > height) continue;
    const text = cluster.labels[Number(isRoomy)];
    const half = ((cluster.halves ??= {})[isRoomy] ??= context.measureText(text).width / 2 + 3);
    const x = Math.min(Math.max(middle, half), width - half);
    const crowds = (label) => Math.abs(label.x - x) < label.half + half + 14 && Math.abs(label.y - y) < 26;
    if (labels.some(crowds)) continue;
    labels.push({ cluster, x, y, half });
    context.fillStyle = colors[Number(isLit(cluster))];
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
    if (labels.length === 70) break;
  }
}

// The label or else the nearest dot under the pointer, as a cluster and perhaps a point.
function under({ offsetX, offsetY }) {
  const label = labels.find(({ x, y, half }) => Math.abs(x - offsetX) < half && Math.abs(y - offsetY) < 7);
  if (label) return { cluster: label.cluster };
  const project = projection();
  let [found, least] = [{}, 14];
  for (const point of points) {
    const [x, y] = project(point);
    const distance = Math.hypot(x - offsetX, y - offsetY);
    if (distance < least) [found, least] = [{ cluster: clusters[point.cluster], point }, distance];
  }
  return found;
}

function showTooltip(event) {
  const [tooltip, { cluster, point }] = [byId("tooltip"), under(event)];
  tooltip.hidden = !cluster;
  canvas.style.cursor = cluster ? "pointer" : "grab";
  if (!cluster) return;
  const about = point ? point.text || `id ${point.id}` : counted(cluster.size, "document");
  tooltip.replaceChildren(element("strong", {}, link(cluster)), words(about, "muted"));
  const left = Math.min(event.offsetX + 12, canvas.clientWidth - tooltip.offsetWidth);
  Object.assign(tooltip.style, { left: `${Math.max(left, 0)}px`, top: `${event.offsetY + 16}px` });
}

// Zoom, keeping in place what lies under the pointer, or else the middle.
function zoomMap(factor, event) {
  const before = mapScale();
  view.zoom = Math.min(40, Math.max(1, view.zoom * factor));
  if (event) {
    const change = 1 / before - 1 / mapScale();
    view.x += (event.offsetX - canvas.clientWidth / 2) * change;
    view.y -= (event.offsetY - canvas.clientHeight / 2) * change;
  }
  if (view.zoom === 1) Object.assign(view, { x: 0.5, y: 0.5 });
  // On a touch screen the page scrolls past the map, unless the reader has zoomed in.
  canvas.style.touchAction = view.zoom > 1 ? "none" : "";
  drawMap();
}

function startMap() {
  let dragged = 0;
  canvas.onpointerdown = () => (dragged = 0);
  canvas.onpointermove = (event) => {
    if (!event.buttons) return showTooltip(event);
    dragged += Math.hypot(event.movementX, event.movementY);
    view.x -= event.movementX / mapScale();
    view.y += event.movementY / mapScale();
    byId("tooltip").hidden = true;
    drawMap();
  };
  canvas.onpointerleave = () => (byId("tooltip").hidden = true);
  canvas.onclick = (event) => dragged < 5 && update({ selected: under(event).cluster ?? root });
  canvas.ondblclick = (event) => zoomMap(2, event);
  // A pinch arrives as a wheel event with the control key. A plain wheel scrolls the page.
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomMap(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), event);
  };
  byId("zoom-in").onclick = () => zoomMap(1.6);
  byId("zoom-out").onclick = () => zoomMap(1 / 1.6);
  byId("zoom-reset").onclick = () => zoomMap(0);
  new ResizeObserver(drawMap).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").onchange = drawMap;
  listeners.push(drawMap);
}
