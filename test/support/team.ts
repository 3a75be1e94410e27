import { randomUUID } from "node:crypto";
import { Browser } from "./server.ts";

export const PASSWORD = "correct horse battery";

/** The command line, as a caller of `folder.members` and `folder.tokens`. */
export const operatorOf = (projectName = "default") => ({ access: "operator", projectName, by: "the command line" });

/** Invites someone and accepts for them. `role` may be `owner`. Resolves to the account. */
export async function addMember(folder, email, role, project = "default") {
  const { secret } = await folder.members.invite({ email, role }, operatorOf(project));
  const account = folder.accounts.byEmail(email);
  return account ? folder.accounts.accept(secret, account.id) : folder.accounts.join(secret, { password: PASSWORD });
}

export function addToken(folder, role, project = "default") {
  return folder.tokens.add({ name: `${role} ${randomUUID()}`, role }, operatorOf(project));
}

/** A new member, `ROLE@example.com` by default, who is logged in. */
export async function loggedInAs({ url, folder }, role, { email = `${role}@example.com`, project = "default" } = {}) {
  await addMember(folder, email, role, project);
  return Browser.signedIn(url, { email, password: PASSWORD });
}
