// Matching a reader's word: whole, in any of its forms, whatever its case or accents.

const ACCENTED = /[\u00c0-\u024f\u0386-\u03ce\u1e00-\u1fffёЁ]/g;
// Scripts with no spaces, or with particles joined to the word.
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const LETTER = "[\\p{L}\\p{N}\\p{M}]";
// Where a word ends: at any other character, or at a change to an unspaced script.
const JOINED = `(?!${UNSPACED.source})${LETTER}`;

// The result is as long as the text, so a match's place in one is its place in the other.
export const folded = (text) =>
  text.replace(ACCENTED, (letter) => letter.normalize("NFD")[0]).toLowerCase();

// A word may end in signs, as "c++" does, and hold hyphens or apostrophes, as "k-means" does.
export function wordsOf(query) {
  const word = new RegExp(`${LETTER}+(?:['’-]${LETTER}+)*[+#]{0,2}`, "gu");
  const words = folded(query.normalize("NFKC")).match(word) ?? [];
  return [...new Set(words.map((found) => found.replace(/['’]s$/, "")))];
}

// The words within a compound or an unspaced phrase. A lone letter is no word.
export function piecesOf(word) {
  if (!UNSPACED.test(word)) return /^[^-]{3,}(-[^-]{3,})+$/.test(word) ? word.split("-") : [];
  const pieces = [];
  let wasSingle = false;
  for (const { segment } of new Intl.Segmenter(undefined, { granularity: "word" }).segment(word)) {
    // A name that the browser does not know comes as a row of single characters.
    const isSingle = segment.length === 1 && UNSPACED.test(segment);
    pieces.push(isSingle && wasSingle ? pieces.pop() + segment : segment);
    wasSingle = isSingle;
  }
  return pieces.filter((piece) => piece.length > 1);
}

// Each rule leads from an inflected word to one that it may come from.
const TO_BASE = [
  [/(..[^s])s$/, "$1"],
  [/(..[sxzo]|.[cs]h)es$/, "$1"],
  [/(..)ie[sd]$/, "$1y"],
  [/(.[^aeiou]|[aeiou]{2})(?:ed|ing)$/, "$1e"],
  [/(....|.[^aeiou]{2}|..[wxy])(?:ed|ing)$/, "$1"],
  [/(..)([^aeiou])\2(?:ed|ing)$/, "$1$2"],
  [/(....e)n$/, "$1"],
];
// And each of these back again. "pin" doubles its last letter, so it does not lead to "pined".
const FROM_BASE = [
  [/$/, "s"],
  [/([sxzo]|[cs]h)$/, "$1es"],
  [/y$/, "ie[sd]"],
  [/e$/, "(?:ed|ing)"],
  [/(....|.[^aeiou]{2}|..[wxy])$/, "$1(?:ed|ing)"],
  [/([aeiou])([^aeiou])$/, "$1$2$2(?:ed|ing)"],
  [/(....e)$/, "$1n"],
];

function rewritten(word, rules) {
  return [
    word,
    ...rules.filter(([from]) => from.test(word)).map(([from, to]) => word.replace(from, to)),
  ];
}

function forms(word) {
  if (/['’-]/.test(word)) return [`${word.replace(/['’]/g, "['’]?").replaceAll("-", "[-‐– ]?")}s?`];
  if (/^[a-z]{3,}$/.test(word))
    return rewritten(word, TO_BASE).flatMap((base) => rewritten(base, FROM_BASE));
  // In other alphabets, let the last letters vary.
  if (/^[\p{L}\p{M}]{4,}$/u.test(word))
    return [`${word.slice(0, Math.max(4, word.length - 2))}${LETTER}{0,3}`];
  return [word];
}

// The lookahead is there for speed: it spares most places the slow test of a word's start.
function bounded(word, pattern) {
  const [first] = word;
  return new RegExp(
    `(?=${first})(?<!${JOINED})(?:${pattern.replaceAll("+", "\\+")})(?!${JOINED})`,
    "u",
  );
}

export const wholeWord = (word) =>
  UNSPACED.test(word) ? new RegExp(word.replaceAll("+", "\\+"), "u") : bounded(word, forms(word).join("|"));
export const wordStart = (word) => bounded(word, `${word}${LETTER}*`);
