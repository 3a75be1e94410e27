import { useLayoutEffect } from "react";
import { hrefOf, navigate, useLocation } from "../../lib/location.ts";

/** The command line's link, an invitation, a reset link, and an OpenID provider's reply. */
const KINDS = ["link", "invitation", "reset", "openid"] as const;

export interface Secret {
  readonly kind: (typeof KINDS)[number];
  readonly value: string;
}

/** The secret that the page was opened with. It moves from the address to the history's state, where a reload finds it. */
export function useSecret(): Secret | undefined {
  const { project, page, params, state } = useLocation();
  const kind = KINDS.find((one) => params.has(one));
  const value = kind && params.get(kind);
  useLayoutEffect(() => {
    if (!kind) return;
    const without = hrefOf(project, page, { ...Object.fromEntries(params), [kind]: undefined });
    navigate(without, { replace: true, state: { secret: { kind, value } } });
  }, [project, page, params, kind, value]);
  return kind ? { kind, value: value as string } : (state as { secret?: Secret } | null)?.secret;
}

/** Opens the page that the address names, or the one at `href`. */
export function dropSecret(href = location.hash): void {
  navigate(href, { replace: true });
}
