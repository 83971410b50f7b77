// The report's data as a tree of topics, each with its sampled documents.

import { byId } from "./dom.js";

export const data = JSON.parse(byId("data").textContent);

// What the sample holds: whole documents, or the passages that they were cut into.
export const sampleNoun = data.documents.start ? "passage" : "document";

export function records(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, row) => {
    const record = {};
    for (const name of names) record[name] = columns[name][row];
    return record;
  });
}

function newTopic(fields) {
  const lists = { keywords: [], nearest: [], children: [], leaves: [], documents: [], aliases: [] };
  return { parent: null, ...lists, ...fields };
}

export const root = newTopic({ key: "", name: "All topics", size: data.size });
export const noise = newTopic({
  key: "no-cluster",
  name: "In no cluster",
  size: data.noise,
  parent: root,
});

// The levels that differ from their neighbours, broadest first.
export const levels = Object.keys(data.tables);

// Keys, such as "cluster-3", are also addresses. A theme or subtopic that holds the same documents
// as a cluster is only an alias of that cluster.
export const topicsByKey = new Map([root, noise].map((topic) => [topic.key, topic]));
export const topicAt = (level, id) => topicsByKey.get(`${level}-${id}`);

function addTopics() {
  const { theme: themes, cluster: clusters } = data.leaves;
  for (const level of levels) {
    for (const row of records(data.tables[level])) {
      const key = `${level}-${row.id}`;
      topicsByKey.set(key, newTopic({ ...row, level, key }));
    }
  }
  clusters.forEach((cluster, leaf) => {
    for (const topic of [root, topicAt("theme", themes[leaf]), topicAt("cluster", cluster)]) {
      topic?.leaves.push(leaf);
    }
    topicAt("subtopic", leaf)?.leaves.push(leaf);
  });
  noise.leaves.push(clusters.length);
  root.leaves.push(clusters.length);
}

function linkTopics() {
  data.leaves.cluster.forEach((id, leaf) => {
    const cluster = topicAt("cluster", id);
    let parent = root;
    for (const key of [`theme-${data.leaves.theme[leaf]}`, cluster.key, `subtopic-${leaf}`]) {
      const topic = topicsByKey.get(key);
      if (!topic || topic === parent || (topic === cluster && key !== cluster.key)) continue;
      if (topic !== cluster && topic.leaves.length === cluster.leaves.length) {
        cluster.aliases.push(topic);
        topicsByKey.set(key, cluster);
        continue;
      }
      if (!topic.parent) parent.children.push(Object.assign(topic, { parent }));
      parent = topic;
    }
  });
}

function descendants(topic) {
  topic.children.sort((a, b) => b.size - a.size);
  return topic.children.flatMap((child) => [child, ...descendants(child)]);
}

// From the top level down to the topic itself. The root is on no path.
export const pathTo = (topic) => (topic.parent ? [...pathTo(topic.parent), topic] : []);
export const holds = (outer, inner) =>
  outer === inner || (!!inner.parent && holds(outer, inner.parent));
export const isAt = (topic, level) =>
  topic.level === level || topic.aliases.some((a) => a.level === level);
export const shareOf = (topic) => topic.size / Math.max(root.size, 1);

function addDocuments() {
  return records(data.documents).map((row, index) => {
    const topic =
      topicAt("subtopic", row.leaf) ?? topicAt("cluster", data.leaves.cluster[row.leaf]) ?? noise;
    const sampled = Object.assign(row, { index, topic });
    for (let holder = topic; holder; holder = holder.parent) holder.documents.push(sampled);
    return sampled;
  });
}

addTopics();
linkTopics();

// Every theme, cluster and subtopic, each before its children.
export const topics = descendants(root);
export const documents = addDocuments();

// A group is its place among `groups.labels`, and null stands for all documents.
export const { groups } = data;
export const sizeIn = (topic, group) => (group === null ? topic.size : tally(topic, groups)[group]);

// A topic's documents in each column of `counts`: periods or groups, as sparse rows by leaf.
export function tally(topic, counts) {
  counts.known ??= new Map();
  if (!counts.known.has(topic)) {
    const sums = counts.labels.map(() => 0);
    for (const leaf of topic.leaves) {
      for (let i = counts.starts[leaf]; i < counts.starts[leaf + 1]; i++)
        sums[counts.columns[i]] += counts.sizes[i];
    }
    counts.known.set(topic, sums);
  }
  return counts.known.get(topic);
}
