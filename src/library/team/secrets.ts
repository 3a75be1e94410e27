import { hash, randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import pLimit from "p-limit";
import * as z from "zod";

/** 192 random bits, safe in an address. */
export function newSecret(): string {
  return randomBytes(24).toString("base64url");
}

/** For a secret that is too long to guess, so that a fast hash is enough. */
export function digest(secret: string): string {
  return hash("sha256", secret, "base64url");
}

export const passwordSchema = z.string().min(10, "use at least 10 characters.").max(200, "use at most 200 characters.");

/** One of the settings that OWASP recommends. It takes 32 MB. A stored hash names its own, so they can change. */
const COST = { N: 1 << 15, r: 8, p: 3 };

/** Hashing takes one of the four threads that DuckDB and the disk also need. */
const turns = pLimit(1);

function derive(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  const options = { ...cost, maxmem: 256 * cost.N * cost.r };
  return turns(
    () =>
      new Promise<Buffer>((resolve, reject) =>
        // Keyboards differ in how they compose accented letters.
        scrypt(password.normalize("NFKC"), salt, 32, options, (error, key) => (error ? reject(error) : resolve(key))),
      ),
  );
}

export async function hashPassword(password: string): Promise<string> {
  const salt = newSecret();
  const key = await derive(password, salt, COST);
  return ["scrypt", COST.N, COST.r, COST.p, salt, key.toString("base64url")].join("$");
}

/** It takes as long with no stored hash, so that the time does not tell who has an account. */
export async function isPassword(password: string, stored: string | undefined): Promise<boolean> {
  if (stored === undefined) return hashPassword(password).then(() => false);
  const [, N, r, p, salt, key] = stored.split("$");
  const derived = await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
  return timingSafeEqual(derived, Buffer.from(key, "base64url"));
}
