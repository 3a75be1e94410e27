import { FootfallError } from "../model/errors.ts";
import { DEMO_SHOP, shopTraffic } from "../sources/demo/shop.ts";
import type { Folder } from "./folder.ts";
import type { Project } from "./project.ts";

export { DEMO_FUNNEL } from "../sources/demo/shop.ts";

export const DEMO_PROJECT = "demo";

/** The project of generated shop traffic, filled on first use with the 90 days up to then. */
export async function openDemo(folder: Folder, onGenerate: () => void): Promise<Project> {
  await folder.addProject(DEMO_PROJECT, { isDemo: true });
  if (!folder.projects().some(({ name, isDemo }) => name === DEMO_PROJECT && isDemo)) {
    const message = `The project "${DEMO_PROJECT}" is one of your own, so the demo will not write to it. Use another --data folder.`;
    throw new FootfallError("project_exists", message);
  }
  const project = folder.project(DEMO_PROJECT);
  if ((await project.imports()).every(({ undone }) => undone)) {
    onGenerate();
    await project.importFacts(shopTraffic({ ...DEMO_SHOP, end: Date.now() }), "generated");
  }
  return project;
}
