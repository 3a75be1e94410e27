import type { ReactNode } from "react";
import { counted } from "../../../src/model/text.ts";
import { UPKEEP_JOBS } from "../../../src/model/upkeep.ts";
import { useProject } from "../api/project.ts";
import { useFailingUpkeep } from "../api/upkeep.ts";
import { Notice } from "../kit/states.tsx";
import { useHref, useLocation } from "../lib/location.ts";

/** On every page, for those who can act on it. */
export function UpkeepBanner(): ReactNode {
  const { can } = useProject();
  const { page, params } = useLocation();
  const href = useHref();
  const failing = useFailingUpkeep(can("admin"));
  const isAtDetails = page === "data" && params.get("tab") === "storage";
  if (!can("admin") || failing.length === 0 || isAtDetails) return null;
  const jobs = new Set(failing.map(({ job }) => UPKEEP_JOBS[job]));
  const projects = [...new Set(failing.map(({ project }) => project))];
  return (
    <Notice tone="warning">
      Upkeep is failing in {projects.length === 1 ? `the project ${projects[0]}` : counted(projects.length, "project")}:{" "}
      {[...jobs].join(", ")}. <a href={href("data", { tab: "storage" })}>See the details</a>
    </Notice>
  );
}
