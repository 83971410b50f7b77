// The topics that are new, or rising beyond chance.

import { byId, element, fill } from "./dom.js";
import { counted, number, timeInWords } from "./format.js";
import { growingList, link, marked, muted } from "./parts.js";
import { follow, narrowing, state } from "./state.js";
import { data, holds, records, root, topicAt } from "./topics.js";
import { periods, sparkline } from "./trends.js";

// Strongest first. A topic that stands at two levels is listed once.
const risesByTopic = new Map();
for (const rise of data.rising ? records(data.rising) : []) {
  const topic = topicAt(rise.level, rise.id);
  if (topic && !risesByTopic.has(topic)) risesByTopic.set(topic, { ...rise, topic });
}

export const risesOf = (topic) => (risesByTopic.has(topic) ? [risesByTopic.get(topic)] : []);

const goesOn = (rise) => rise.until === periods.labels.at(-1);

export function riseBadge(rise) {
  if (!goesOn(rise)) return element("span", { class: "badge muted" }, "Burst");
  return element("span", { class: "badge" }, rise.is_new ? "New" : "Rising");
}

export function riseInWords(rise) {
  const expected = rise.expected < 1 ? "hardly any" : number(Math.round(rise.expected));
  const [from, until] = [rise.from, rise.until].map((start) => timeInWords(start, periods.unit));
  const ended =
    from === until
      ? `in ${periods.unit === "week" ? "the week of " : ""}${from}`
      : `from ${from} to ${until}`;
  const when = goesOn(rise) ? `since ${from}` : ended;
  return [
    riseBadge(rise),
    ` ${counted(rise.size, "document")} ${when}, against ${expected} expected`,
  ];
}

function riseCard(rise) {
  const name = element("strong", {}, marked(rise.topic.name));
  return link(
    rise.topic,
    { scope: state.scope },
    { class: "card" },
    name,
    sparkline(rise.topic),
    muted(riseInWords(rise)),
  );
}

// A topic and a part of it that rose at about the same time are one event: keep the clearer.
export function distinctRises(rises = [...risesByTopic.values()]) {
  const start = ({ from }) => periods.labels.indexOf(from);
  const isSame = (a, b) =>
    (holds(a.topic, b.topic) || holds(b.topic, a.topic)) && Math.abs(start(a) - start(b)) <= 1;
  const kept = [];
  for (const rise of rises) if (!kept.some((other) => isSame(rise, other))) kept.push(rise);
  return kept;
}

function beganIn({ from }) {
  const unit = { week: "month", day: "month", hour: "day", minute: "day" }[periods.unit];
  return timeInWords(from, unit ?? periods.unit);
}

function drawRises(rises) {
  const chosen = byId("began").value;
  const shown = rises.filter((rise) => !chosen || beganIn(rise) === chosen);
  const none = muted("No topic is growing faster than chance would explain.");
  fill(byId("rises"), growingList(shown, 6, riseCard, { class: "cards" }) || none);
}

function offerDates(rises) {
  const dates = rises.map(beganIn);
  const option = (value) =>
    element("option", { value }, `${value} (${dates.filter((date) => date === value).length})`);
  const any = element("option", { value: "" }, "Began at any time");
  fill(byId("began"), any, [...new Set(dates)].map(option)).hidden = !rises.length;
}

export function startRising() {
  let rises = [];
  byId("began").addEventListener("change", () => drawRises(rises));
  follow((before) => {
    if (state.scope === before.scope && state.matches === before.matches) return;
    const isShown = ({ topic }) =>
      holds(state.scope, topic) && (narrowing()?.topics.has(topic) ?? true);
    rises = distinctRises([...risesByTopic.values()].filter(isShown));
    rises.sort((a, b) => b.from.localeCompare(a.from));
    byId("rising").hidden = !periods || !(rises.length || (state.scope === root && !state.matches));
    offerDates(rises);
    drawRises(rises);
  });
}
