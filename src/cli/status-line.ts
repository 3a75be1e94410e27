import { printable, type Terminal } from "./terminal.ts";

const LOG_EVERY_MS = 2_000;

/** One line that rewrites itself on a terminal; elsewhere, a line every few seconds. */
export class StatusLine {
  readonly #terminal: Terminal;
  #loggedAt = Date.now();
  #isShown = false;

  constructor(terminal: Terminal) {
    this.#terminal = terminal;
  }

  show(doing: string, share?: number): void {
    const { stderr } = this.#terminal;
    const text = `${share === undefined ? "" : `${Math.floor(100 * share)}%`.padStart(4)} ${doing}`.trimEnd();
    if (stderr.isTTY) {
      this.#isShown = true;
      stderr.write(`\r\x1b[K${printable(text).slice(0, (stderr.columns || 80) - 1)}`);
    } else if (Date.now() - this.#loggedAt >= LOG_EVERY_MS) {
      this.#loggedAt = Date.now();
      this.#terminal.say(text);
    }
  }

  clear(): void {
    if (this.#isShown) this.#terminal.stderr.write("\r\x1b[K");
    this.#isShown = false;
  }
}
