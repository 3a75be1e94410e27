import { type Command, Option } from "commander";
import type { MemberList } from "../../library/team/members.ts";
import type { ListedToken } from "../../library/team/tokens.ts";
import { ROLES, type Role } from "../../model/access.ts";
import { AUDIT_ACTIONS } from "../../model/audit.ts";
import { quoted } from "../../model/text.ts";
import type { InputOf } from "../../operations/table.ts";
import type { OneTimeLink } from "../../operations/team.ts";
import type { AuditPage } from "../../store/folder/audit-log.ts";
import { callAndPrint, noInput } from "../command.ts";
import { parseCount } from "../shorthand.ts";
import { minuteOf, table } from "../table.ts";

export function addTeamCommands(program: Command): void {
  addMemberCommands(program.command("members").description("list, invite and remove the people who can log in"));
  addTokenCommands(program.command("tokens").description("list, add or revoke named keys for programs"));
  program
    .command("audit")
    .description("list who changed, erased or exported what, newest first")
    .argument("[text]", "a part of who or what, or the whole id of a person")
    .addOption(new Option("--action <action>", "only entries of this kind").choices(AUDIT_ACTIONS))
    .option("--all-projects", "the entries of every project, also of removed ones")
    .option("--limit <n>", "the most entries to list (default: 100)", parseCount)
    .option("--cursor <n>", "go on from an earlier page", parseCount)
    .action(
      callAndPrint(
        "audit",
        ([text]: [string?], { action, limit, cursor, allProjects }: InputOf<"audit"> & { allProjects?: boolean }) => ({
          ...{ text, action, limit, cursor },
          projects: allProjects ? ("all" as const) : undefined,
        }),
        renderLog,
      ),
    );
}

function roleOption(...more: string[]): Option {
  return new Option("--role <role>", "what they may do").choices([...ROLES, ...more]).makeOptionMandatory();
}

function addMemberCommands(members: Command): void {
  const withRole = ([email]: [string], { role }: { role: Role }) => ({ email, role });
  members
    .command("list", { isDefault: true })
    .description("list the project's members, and the open invitations")
    .action(callAndPrint("members", noInput, renderMembers));
  members
    .command("invite <email>")
    .description("print a link by which someone joins the project")
    .addOption(roleOption("owner"))
    .action(callAndPrint("invite", withRole, renderLink));
  members
    .command("uninvite <email>")
    .description("take back an invitation")
    .action(callAndPrint("uninvite", ([email]: [string]) => ({ email }), renderMembers));
  members
    .command("set <email>")
    .description("change a member's role")
    .addOption(roleOption())
    .action(callAndPrint("setRole", withRole, renderMembers));
  members
    .command("reset <email>")
    .description("print a link by which a member sets a new password")
    .action(callAndPrint("resetPassword", ([email]: [string]) => ({ email }), renderLink));
  members
    .command("remove <email>")
    .description("end a member's access, logins and tokens")
    .option("--everywhere", "in every project")
    .action(
      callAndPrint(
        "removeMember",
        ([email]: [string], { everywhere }: { everywhere?: boolean }) => ({ email, everywhere }),
        (list, [email]) => [
          `Removed ${email}. If they knew the project's keys, replace those with "footfall keys rotate".`,
          "",
          ...renderMembers(list),
        ],
      ),
    );
  members
    .command("default")
    .description("choose the role of anyone who logs in through OpenID Connect with no invitation")
    .addOption(roleOption("none"))
    .action(
      callAndPrint(
        "setDefaultRole",
        (_, { role }: { role: Role | "none" }) => ({ role: role === "none" ? null : role }),
        renderMembers,
      ),
    );
}

function addTokenCommands(tokens: Command): void {
  tokens
    .command("list", { isDefault: true })
    .description("list the project's tokens")
    .action(callAndPrint("tokens", noInput, renderTokens));
  tokens
    .command("add <name>")
    .description("make a token, which works as a Bearer key, and print it")
    .addOption(roleOption())
    .action(
      callAndPrint(
        "addToken",
        ([name]: [string], { role }: { role: Role }) => ({ name, role }),
        ({ token }) => ["Copy the token now. Footfall keeps only its hash, and cannot show it again.", `  ${token}`],
      ),
    );
  tokens
    .command("revoke <name>")
    .description("revoke a token; it stops working at once")
    .action(
      callAndPrint(
        "revokeToken",
        ([name]: [string]) => ({ name }),
        (_, [name]) => [`Revoked ${quoted(name)}. It no longer works.`],
      ),
    );
}

function renderLink({ link, expiresAt }: OneTimeLink, [email]: [string]): string[] {
  return [
    `Send this link to ${email} alone. It works once, until ${minuteOf(expiresAt)} UTC.`,
    `  ${link}`,
    'If they reach the server at another address, replace what comes before the "#".',
  ];
}

function renderMembers({ members, invitations, defaultRole }: MemberList): string[] {
  const rows = [
    ...members.map(({ email, name = "", role, logsInWith }) => [email, name, role, logsInWith.join(", ")]),
    ...invitations.map(({ email, role, expiresAt }) => [email, "", role, `invited, until ${minuteOf(expiresAt)} UTC`]),
  ];
  return [
    ...(rows.length > 0
      ? table([["e-mail", "name", "role", "login"], ...rows])
      : ['The project has no members. "footfall members invite" adds one.']),
    ...(defaultRole ? [`Anyone else who logs in through OpenID Connect joins as ${defaultRole}.`] : []),
  ];
}

function renderTokens(tokens: readonly ListedToken[]): string[] {
  if (tokens.length === 0) return ['The project has no tokens. "footfall tokens add" makes one.'];
  return table([
    ["name", "role", "made by", "made (UTC)", "last used"],
    ...tokens.map((one) => [one.name, one.role, one.createdBy, minuteOf(one.createdAt), one.lastUsedOn ?? "never"]),
  ]);
}

function renderLog({ entries, cursor }: AuditPage): string[] {
  if (entries.length === 0) return ["The log has no such entries."];
  return [
    ...table([
      ["when (UTC)", "project", "who", "what"],
      ...entries.map(({ time, project, by, what }) => [minuteOf(time), project ?? "-", by, what]),
    ]),
    ...(cursor === null ? [] : [`For older entries, add --cursor ${cursor}.`]),
  ];
}
