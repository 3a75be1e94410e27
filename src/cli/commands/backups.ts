import { resolve } from "node:path";
import bytes from "bytes";
import type { Command } from "commander";
import { type BackupContents, restore } from "../../library/backups.ts";
import { type Checked, checkBackup, type LostSegment } from "../../library/check.ts";
import { FootfallError } from "../../model/errors.ts";
import { counted } from "../../model/text.ts";
import { action, commonOf, refuseNewFolder } from "../command.ts";
import { folderOptionsOf, withDoor } from "../door.ts";
import { printResult } from "../output.ts";
import { number, table } from "../render/table.ts";

export function addBackupCommands(program: Command): void {
  program
    .command("backup")
    .description("copy every project to a folder; run again, it copies only what is new")
    .argument("<dir>", "a new folder, or that of the last backup")
    .hook("preAction", refuseNewFolder)
    .action(
      action<[string]>(async (call, [dir], options) =>
        printResult(options, await call("backup", { path: resolve(dir) }), (backup) => [
          ...renderProjects(backup),
          `Copied ${counted(backup.copiedFiles, "file")} (${bytes(backup.copiedBytes)}) to ${dir}, whose backup has ${bytes(backup.bytes)}.`,
        ]),
      ),
    );

  program
    .command("restore")
    .description("make a new data folder, at --data, out of a backup")
    .argument("<dir>", "the backup")
    .action(async (dir: string, _, command: Command) => {
      const common = commonOf(command);
      printResult(common, await restore(dir, common.data, folderOptionsOf(common)), (backup) => [
        ...renderProjects(backup),
        `Restored the backup of ${backup.takenAt} to ${common.data}.`,
      ]);
    });

  program
    .command("check")
    .description("verify the checksums of the data folder, or of a backup, and name any damaged file")
    .argument("[backup]", "a backup to check instead")
    .option("--give-up", "go on without the damaged or missing segments, for want of a backup. Their events are lost")
    .action(async (backup: string | undefined, { giveUp }: { giveUp?: boolean }, command: Command) => {
      const common = commonOf(command);
      if (!backup) await refuseNewFolder(command);
      if (giveUp && backup) throw new FootfallError("usage", "--give-up is for the data folder, not for a backup.");
      if (giveUp) return printResult(common, await withDoor(common, (call) => call("giveUpDamaged", {})), renderLost);
      const checked = backup ? await checkBackup(backup) : await withDoor(common, (call) => call("check", {}));
      printResult(common, checked, renderChecked);
      if (checked.damaged.length === 0) return;
      const advice = backup
        ? "Delete any such file, and back up again."
        : "Copy a segment back from a backup, where it has the same name. For a catalog, restore the backup.";
      const found = checked.damaged.map(({ file }) => file).slice(0, 3);
      const message = `${counted(checked.damaged.length, "file is", "files are")} damaged or missing: ${found.join(", ")}. ${advice}`;
      throw new FootfallError("file_damaged", message, { kind: "fault" });
    });
}

function renderProjects({ projects }: BackupContents): string[] {
  return [...table([["project", "events"], ...projects.map(({ name, events }) => [name, number(events)])], "lr"), ""];
}

function renderChecked({ files, damaged, discarded }: Checked): string[] {
  return [
    ...damaged.map(({ file, problem }) => `${file} ${problem}.`),
    ...discarded.map((file) => `${file} was damaged. It is part of the index, which the next question builds again.`),
    `Checked ${counted(files, "file")}${damaged.length === 0 ? ", and all are whole" : ""}.`,
  ];
}

function renderLost(lost: readonly LostSegment[]): string[] {
  if (lost.length === 0) return ["No segment is lost."];
  return lost.map(
    ({ project, file, events, from, to }) =>
      `Gave up ${file} of "${project}": ${counted(events, "event")} from ${from} to ${to}.`,
  );
}
