// Figures, times and lists as people read them.

const UNDEFINED = "–";

const formatter = (options) => {
  const { format } = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (value) => (value == null ? UNDEFINED : format(value));
};
const decimals = formatter({ minimumFractionDigits: 3, maximumFractionDigits: 3 });

export const figure = formatter({ maximumFractionDigits: 1 });
export const significant = formatter({ maximumSignificantDigits: 4 });
export const percent = formatter({
  style: "percent",
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
});
export const score = (value) => (Math.abs(value) < 10 ? decimals(value) : significant(value));
export const signed = (value, format) =>
  (value > 0 && format(value) !== format(0) ? "+" : "") + format(value);
export const interval = (ends, format = score) => ends?.map(format).join(" to ") ?? UNDEFINED;

export const count = (amount, one, many = `${one}s`) =>
  `${figure(amount)} ${amount === 1 ? one : many}`;

export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export function listing(items, most = 8) {
  const rest = items.length > most ? ` and ${figure(items.length - most)} more` : "";
  return items.slice(0, most).join(", ") + rest;
}

const dateAndTime = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });
export const when = (time) => dateAndTime.format(new Date(time));

export function duration(from, to) {
  const seconds = Math.max(1, Math.round((new Date(to) - new Date(from)) / 1000));
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${figure(seconds / 3600)} h`;
}
