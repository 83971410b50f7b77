// The topics that are new, or rising beyond chance.

import { byId, element, fill } from "./dom.js";
import { counted, number, timeInWords } from "./format.js";
import { growingList, link, marked, muted } from "./parts.js";
import { follow, state } from "./state.js";
import { data, holds, records, root, topicAt } from "./topics.js";
import { periods, sparkline } from "./trends.js";

// Strongest first. A topic that stands at two levels is listed once.
const risesByTopic = new Map();
for (const rise of data.rising ? records(data.rising) : []) {
  const topic = topicAt(rise.level, rise.id);
  if (topic && !risesByTopic.has(topic)) risesByTopic.set(topic, { ...rise, topic });
}

export const risingTopics = [...risesByTopic.keys()];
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

export function startRising() {
  follow((before) => {
    if (state.scope === before.scope && state.matches === before.matches) return;
    const isShown = ({ topic }) =>
      holds(state.scope, topic) && (state.matches?.topics.has(topic) ?? true);
    const rises = [...risesByTopic.values()].filter(isShown);
    const none = element(
      "p",
      { class: "muted" },
      "No topic is growing faster than chance would explain.",
    );
    byId("rising").hidden = !periods || !(rises.length || (state.scope === root && !state.matches));
    fill(byId("rises"), growingList(rises, 6, riseCard, { class: "cards" }) || none);
  });
}
