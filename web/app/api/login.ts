import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { ProjectInfo } from "../../../src/library/folder.ts";
import type { Login } from "../../../src/server/http/protocol.ts";
import { LOGIN_KEY, queryClient } from "./cache.ts";
import { request } from "./client.ts";

export function useLogin(): UseQueryResult<Login> {
  return useQuery({ queryKey: LOGIN_KEY, queryFn: () => request<Login>("GET /api/session", {}) });
}

export async function logIn(proof: { key: string } | { link: string }): Promise<Login> {
  return switchTo(await request<Login>("POST /api/session", proof));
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
