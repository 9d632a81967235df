// Figures in words.

const UNITS = ["bytes", "KiB", "MiB", "GiB", "TiB"];

export function bytes(count) {
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), UNITS.length - 1);
  return `${(count / 1024 ** power).toFixed(power >= 3 ? 1 : 0)} ${UNITS[power]}`;
}

export const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

export const speed = (tokensPerSecond) =>
  tokensPerSecond ? `${tokensPerSecond.toFixed(tokensPerSecond < 10 ? 1 : 0)} tokens/s` : "";

export function duration(milliseconds) {
  if (milliseconds == null) return "";
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

export function timeLeft(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 50) return "under a minute left";
  return `about ${minutes < 90 ? counted(minutes, "minute") : counted(Math.round(minutes / 60), "hour")} left`;
}

export function day(seconds) {
  const date = new Date(seconds * 1000);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}

export const figure = (count) => count.toLocaleString("en");

export const lastPart = (path) => path.slice(path.lastIndexOf("/") + 1);

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
