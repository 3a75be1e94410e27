import { resolve } from "node:path";
import * as z from "zod";

// Secrets are neither flags nor stored, because any user of the machine can read a command line.
export const PASSWORD_VARIABLE = "FOOTFALL_TRINO_PASSWORD";
export const TOKEN_VARIABLE = "FOOTFALL_TRINO_TOKEN";

const ADDRESS =
  /^https?:\/\/(([\w.+-]|%[0-7][\dA-Fa-f])+@)?([\w.-]+|\[[\da-f:]+\])(:\d+)?(\/[a-z\d_-]+(\/[a-z\d_]+)?)?\/?$/;

export const trinoSchema = z.strictObject({
  /** `https://user@host:8443/catalog/schema`. The user, the catalog and the schema may be left out. */
  url: z
    .string()
    .refine(
      (url) => ADDRESS.test(url) && URL.canParse(url),
      `expected http(s)://user@host:port/catalog/schema, where only the host is needed. A password goes in ${PASSWORD_VARIABLE}.`,
    ),
  /** A PEM file with the certificate authority to trust. */
  ca: z.string().min(1).overwrite(resolve).optional(),
});

export type TrinoSettings = z.output<typeof trinoSchema>;

export interface TrinoAddress {
  readonly origin: string;
  readonly user: string;
  readonly catalog: string | undefined;
  readonly schema: string | undefined;
}

export function addressOf({ url }: TrinoSettings): TrinoAddress {
  const { origin, username, pathname } = new URL(url);
  const [catalog, schema] = pathname.split("/").filter(Boolean);
  return { origin, user: decodeURIComponent(username) || "footfall", catalog, schema };
}
