// Ranking topics and sampled documents for a query.

import { data, documents, groups, noise, topics } from "./topics.js";
import { folded, piecesOf, wholeWord, wordStart, wordsOf } from "./words.js";

// What a word counts for in a topic's name, its keywords and its other frequent terms.
const PLACE_WEIGHTS = [1, 0.8, 0.4];
// How much of the query a match holds, compared with the text that holds the most of it.
// A topic has few words to show, so less is asked of it and of its documents.
const LEAST_COVER = { inTopic: 0.4, alone: 0.65 };
const SHORTEST_START = 4;

let entries = null;

// For when a topic has been renamed.
export function forgetEntries() {
  entries = null;
}

function allEntries() {
  const ofTopic = (topic) => {
    const names = [topic, ...topic.aliases].map(({ name }) => name);
    const terms = topic.children.length ? [] : topic.leaves.map((leaf) => data.leaves.terms[leaf]);
    return [names, topic.keywords, terms].map((words) => words.join("\n"));
  };
  entries ??= [
    ...topics.map((topic) => ({ item: topic, places: ofTopic(topic).map(folded) })),
    ...documents.map((sampled) => ({ item: sampled, places: [folded(sampled.text)] })),
  ];
  return entries;
}

function hitsOf(pattern) {
  const hits = [];
  for (const { item, places } of allEntries()) {
    const place = places.findIndex((text) => pattern.test(text));
    if (place >= 0) hits.push({ item, weight: PLACE_WEIGHTS[place] });
  }
  return { pattern, hits };
}

// A word that is nowhere may be several, or one that the reader has not finished typing.
function lookUp(word) {
  const whole = { word, ...hitsOf(wholeWord(word)) };
  if (whole.hits.length) return [whole];
  const pieces = piecesOf(word);
  if (pieces.length && pieces[0] !== word) return pieces.flatMap(lookUp);
  return [word.length >= SHORTEST_START ? { word, ...hitsOf(wordStart(word)) } : whole];
}

// The groups whose names hold all the words, the closest name first.
function groupsNamed(words) {
  const [labels, patterns] = [groups?.labels ?? [], words.map(wholeWord)];
  const isNamed = (group) => patterns.every((pattern) => pattern.test(folded(labels[group])));
  const named = words.length ? [...labels.keys()].filter(isNamed) : [];
  return named.sort((a, b) => labels[a].length - labels[b].length);
}

// The words that were found, rarest first. One like "with", which is in many documents and
// describes next to no topic, is left out if there is another.
function telling(words) {
  const found = words
    .filter(({ hits }) => hits.length)
    .sort((a, b) => a.hits.length - b.hits.length);
  const isFiller = ({ hits }) =>
    hits.length > documents.length / 10 &&
    hits.filter(({ item }) => item.level).length < hits.length / 100;
  return found.filter((word, rank) => rank === 0 || !isFiller(word));
}

// Scores from 0 to 1 for the topics and documents whose own words match. Rare words count more.
function ownScores(found) {
  const sums = new Map();
  for (const { hits } of found) {
    const rarity = Math.log(1 + allEntries().length / hits.length);
    for (const { item, weight } of hits) {
      const { cover, score } = sums.get(item) ?? { cover: 0, score: 0 };
      sums.set(item, { cover: cover + rarity, score: score + rarity * weight });
    }
  }
  const best = [...sums.values()].reduce((most, { cover }) => Math.max(most, cover), 0);
  const holdsEnough = (item, least) => sums.get(item)?.cover >= least * best;
  const kept = [...sums].filter(([item]) => {
    const isBacked = item.level || holdsEnough(item.topic, LEAST_COVER.inTopic);
    return holdsEnough(item, isBacked ? LEAST_COVER.inTopic : LEAST_COVER.alone);
  });
  return new Map(kept.map(([item, { cover, score }]) => [item, (cover * score) / best ** 2]));
}

// A topic's own words count for a third, and what it holds for the rest, so the narrowest one wins.
function topicScores(own) {
  const scores = new Map();
  const total = (items, value) => items.reduce((sum, item) => sum + (value(item) || 0), 0);
  for (const topic of [noise, ...topics].reverse()) {
    const { children, documents: sample, size } = topic;
    const ofWords = own.get(topic) ?? 0;
    const inside = children.length
      ? total(children, (child) => scores.get(child) * child.size) / (size || 1)
      : (ofWords + total(sample, (sampled) => own.get(sampled)) / (sample.length + 1)) / 2;
    const score = (ofWords + 2 * inside) / 3;
    if (score > 0 || children.some((child) => scores.has(child))) scores.set(topic, score);
  }
  return scores;
}

// The topics that a query such as "12" or "cluster 12" names, and the documents with it for an id.
function withId(typed) {
  const [, level, id] = /^(theme|cluster|subtopic)?[ -]?(\d+)$/.exec(typed.toLowerCase()) ?? [];
  const isNamed = (topic) => topic.id === Number(id) && topic.level === (level ?? topic.level);
  return [
    ...topics.filter((topic) => id && [topic, ...topic.aliases].some(isNamed)),
    ...documents.filter((sampled) => sampled.id === typed),
  ];
}

// Null for a blank query. Otherwise `topics` and `documents` map each match to its score,
// `named` are the topics whose own words match, `patterns` match its words, rarest first,
// `groups` are those that it names, and `missing` lists those that are nowhere.
export function search(query) {
  const typed = query.trim();
  if (!typed) return null;
  const identified = withId(typed);
  // "2013" may be a word as well as an id, but the "train" of "train-7" is not meant as one.
  const isOnlyId = identified.length && /[^\p{L}\p{N}]/u.test(typed);
  const words = isOnlyId ? [] : wordsOf(typed).flatMap(lookUp);
  const named = groupsNamed(wordsOf(typed));
  const found = telling(words);
  const own = ownScores(found);
  for (const item of identified) own.set(item, 1);
  const scores = topicScores(own);
  for (const item of identified) if (item.level) scores.set(item, 1);
  const withTopic = ([sampled, score]) => [sampled, score + scores.get(sampled.topic)];
  const missing = words.filter(({ hits }) => !hits.length && !identified.length && !named.length);
  return {
    topics: scores,
    groups: named,
    named: new Set(topics.filter((topic) => own.has(topic))),
    documents: new Map([...own].filter(([item]) => !item.level).map(withTopic)),
    patterns: found.map(({ pattern }) => pattern),
    missing: missing.map(({ word }) => word),
  };
}

export const bestFirst = (scores) =>
  [...scores.keys()].sort((a, b) => scores.get(b) - scores.get(a));
