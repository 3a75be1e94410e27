import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { ProjectInfo } from "../../../src/library/folder.ts";
import type { Login, OpenInvitation } from "../../../src/server/http/protocol.ts";
import { LOGIN_KEY, queryClient } from "./cache.ts";
import { request } from "./client.ts";

export function useLogin(): UseQueryResult<Login> {
  return useQuery({ queryKey: LOGIN_KEY, queryFn: () => request<Login>("GET /api/session", {}) });
}

/** What each route under `/api/session` that logs someone in is sent. */
interface Proofs {
  "": { key: string } | { link: string } | { email: string; password: string };
  "/invitation/accept": { secret: string; name?: string; password?: string };
  "/reset/accept": { secret: string; password: string };
  "/openid/finish": { query: string };
}

export async function logInBy<Path extends keyof Proofs>(path: Path, proof: Proofs[Path]): Promise<Login> {
  return switchTo(await request<Login>(`POST /api/session${path}`, proof));
}

export function logIn(proof: Proofs[""]): Promise<Login> {
  return logInBy("", proof);
}

interface Links {
  invitation: OpenInvitation;
  reset: { readonly email: string };
}

/** What a link is for. Reading it does not use it up. */
export function useLink<Kind extends keyof Links>(kind: Kind, secret: string): UseQueryResult<Links[Kind]> {
  return useQuery({
    queryKey: [kind, secret],
    queryFn: () => request<Links[Kind]>(`POST /api/session/${kind}`, { secret }),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
}

/** Resolves to the provider's page, where the browser is to go. */
export async function beginOpenId(): Promise<string> {
  return (await request<{ url: string }>("POST /api/session/openid/begin", {})).url;
}

export function changePassword(change: { oldPassword: string; password: string }): Promise<Login> {
  return request("POST /api/session/password", change);
}

export async function logOut(): Promise<Login> {
  return switchTo(await request<Login>("POST /api/session/end", {}));
}

/** For an owner who has added or removed a project. A removed one's cache goes, as a new one may take its name. */
export function setProjects(projects: readonly ProjectInfo[]): void {
  const isGone = (name: unknown): boolean => !projects.some((project) => project.name === name);
  queryClient.removeQueries({ predicate: ({ queryKey: [kind, name] }) => kind === "project" && isGone(name) });
  const owned = projects.map((project) => ({ ...project, access: "owner" as const }));
  queryClient.setQueryData<Login>(LOGIN_KEY, (login) => login && { ...login, access: "owner", projects: owned });
}

/** Empties the cache, so that the new login sees nothing that the last one read. */
function switchTo(login: Login): Login {
  queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== LOGIN_KEY[0] });
  queryClient.setQueryData(LOGIN_KEY, login);
  return login;
}
