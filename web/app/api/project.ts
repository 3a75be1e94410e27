import { createContext, use } from "react";
import type { ProjectInfo } from "../../../src/library/folder.ts";
import type { Access } from "../../../src/model/access.ts";
import type { Login } from "../../../src/server/http/protocol.ts";

interface OpenProject extends ProjectInfo {
  readonly access: NonNullable<Login["access"]>;
  /** On a public board, where nothing of the project can be read. */
  readonly isPublic?: true;
  /** Nobody is offered what they cannot do. */
  can(needed: Access): boolean;
}

export const ProjectContext = createContext<OpenProject | null>(null);

export function useProject(): OpenProject {
  return use(ProjectContext) as OpenProject;
}
