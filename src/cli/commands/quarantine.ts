import type { Command } from "commander";

export function addQuarantineCommands(_program: Command): void {}
