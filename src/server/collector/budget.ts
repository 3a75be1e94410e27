import { FootfallError } from "../../model/errors.ts";

/** One request's part of a `Budget`. */
export interface Share {
  /** Throws if that many more bytes would not fit now. */
  expect(bytes: number): void;
  take(bytes: number): void;
  release(): void;
}

/** Bounds the bytes that all requests in hand hold together. */
export class Budget {
  #freeBytes: number;

  constructor(bytes: number) {
    this.#freeBytes = bytes;
  }

  share(): Share {
    let heldBytes = 0;
    const expect = (bytes: number): void => {
      if (bytes > this.#freeBytes)
        throw new FootfallError("overloaded", "Too many requests are in hand. Try again.", { kind: "busy" });
    };
    return {
      expect,
      take: (bytes) => {
        expect(bytes);
        this.#freeBytes -= bytes;
        heldBytes += bytes;
      },
      release: () => {
        this.#freeBytes += heldBytes;
        heldBytes = 0;
      },
    };
  }
}
