// Numbers and words as the reader sees them.

// Sizes have fractions where passages count as shares of their documents.
export function number(value) {
  const maximumFractionDigits = value >= 100 ? 0 : value >= 1 ? 1 : 2;
  return value.toLocaleString("en-US", { maximumFractionDigits });
}

export const counted = (value, noun) =>
  `${number(value)} ${noun}${number(value) === "1" ? "" : "s"}`;
export const capitalized = (word) => word[0].toUpperCase() + word.slice(1);

export function percent(share) {
  if (share > 0 && share < 0.0001) return "<0.01%";
  const digits = share === 0 || share >= 0.1 ? 0 : share >= 0.01 ? 1 : 2;
  return `${(100 * share).toFixed(digits)}%`;
}

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

// `time` is such as "2013-06-09T14:30". It is shown as it was read, in no time zone.
export function timeInWords(time, unit = time.endsWith("T00:00") ? "day" : "minute") {
  const [, year, month, day, clock] = /^(.+)-(\d\d)-(\d\d)T(.+)$/.exec(time);
  const date = `${Number(day)} ${MONTHS[month - 1]} ${year}`;
  const coarse = {
    year,
    quarter: `Q${Math.ceil(month / 3)} ${year}`,
    month: `${MONTHS[month - 1]} ${year}`,
  };
  return { ...coarse, decade: `${year}s`, week: date, day: date }[unit] ?? `${date}, ${clock}`;
}

export const shortened = (text, length) =>
  text.length > length ? `${text.slice(0, length)}…` : text;
