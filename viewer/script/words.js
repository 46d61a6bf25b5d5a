// Numbers, dates and messages for a reader.

import { el } from "./dom.js";

export const DAY = 86_400_000;

/**
 * @param {number} number
 * @param {string} one
 */
export function counted(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

/** @param {number} number */
export function countedEntries(number) {
  return counted(number, "entry", "entries");
}

/**
 * @param {Date} time
 * @returns {string} The local day, as YYYY-MM-DD.
 */
export function dayOf(time) {
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** @param {number} days */
export function daysAgo(days) {
  const time = new Date();
  time.setDate(time.getDate() - days);
  return dayOf(time);
}

const relativeTime = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

/** @param {string} day */
export function ageOf(day) {
  const days = Math.round((Date.parse(day) - Date.parse(daysAgo(0))) / DAY);
  if (Math.abs(days) < 45) {
    return relativeTime.format(days, "day");
  }
  const [size, unit] = Math.abs(days) < 700 ? [30.4, "month"] : [365.25, "year"];
  return `${counted(Math.round(Math.abs(days) / size), unit)} ${days < 0 ? "ago" : "from now"}`;
}

// Making a format costs a hundred times more than using it, and a list has a date in every row.
const dayFormat = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });

/** @param {string} day */
export function longDay(day) {
  return dayFormat.format(new Date(day));
}

/** @param {string} time */
export function clockOf(time) {
  return new Date(time).toLocaleTimeString("en-GB", { hour: "2-digit", minute: "2-digit" });
}

/**
 * One of memrepo's messages, in which `backticks` mark commands.
 * @param {string} text
 */
export function message(text) {
  const parts = (text.charAt(0).toUpperCase() + text.slice(1)).split("`");
  return parts.map((part, at) => (at % 2 ? el("code", "", part) : part));
}
