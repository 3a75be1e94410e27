// Dates, given as `YYYY-MM-DD`, as the dashboard and messages write them.

let format: Intl.DateTimeFormat | undefined;

/** Made on first use, since it would slow the start of every command. */
function dateFormat(): Intl.DateTimeFormat {
  format ??= new Intl.DateTimeFormat("en-US", { timeZone: "UTC", month: "short", day: "numeric", year: "numeric" });
  return format;
}

/** `Mar 1, 2026`. */
export function formatDate(date: string): string {
  return dateFormat().format(new Date(date));
}

export function formatDates(from: string, to: string): string {
  return dateFormat().formatRange(new Date(from), new Date(to)).replace(/\s/g, " ");
}
