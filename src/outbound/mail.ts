import { messageOf } from "../model/errors.ts";
import { isLoopback } from "./addresses.ts";
import { mailHtml, mailText } from "./mail-body.ts";
import type { Content, Outcome, Outgoing } from "./outgoing.ts";
import type { SmtpSettings } from "./settings.ts";

export const NO_MAIL_SERVER = "No mail server is set. The operator sets one with --smtp-host and --smtp-from.";

const IMPLICIT_TLS_PORT = 465;

interface SmtpError extends Error {
  readonly code?: string;
  readonly responseCode?: number;
}

/** A password goes only over TLS or to loopback. Certificates are always checked. */
export function connectionOf({ host: given, port, login }: SmtpSettings): object {
  // The library would ask DNS, which could give any address.
  const host = given.toLowerCase() === "localhost" ? "127.0.0.1" : given;
  const isLocal = isLoopback(host);
  return {
    host,
    port,
    secure: port === IMPLICIT_TLS_PORT,
    requireTLS: login !== undefined && !isLocal,
    // A relay on this machine seldom has a certificate that would pass.
    ignoreTLS: isLocal,
    auth: login && { user: login.user, pass: login.password },
  };
}

export async function sendMail(
  to: readonly string[],
  { messageId, project, queuedAt }: Outgoing,
  content: Content,
  smtp: SmtpSettings | undefined,
  signal: AbortSignal,
): Promise<Outcome> {
  if (!smtp) return { status: "failed", problem: NO_MAIL_SERVER };
  // Loaded on use, as most processes send no mail.
  const { createTransport } = await import("nodemailer");
  try {
    const { rejected } = await createTransport(connectionOf(smtp)).sendMail({
      from: { name: "Footfall", address: smtp.from },
      to: to.map((address) => ({ name: "", address })),
      // A mail program would decode what looks like an encoded word.
      subject: content.title.replaceAll("=?", "= ?"),
      text: mailText(content, project),
      html: mailHtml(content, project),
      messageId: `<${messageId}@${smtp.from.split("@")[1]}>`,
      date: new Date(queuedAt),
      headers: { "Auto-Submitted": "auto-generated" },
      signal,
    });
    // Another try would reach the others twice.
    return {
      status: "sent",
      ...(rejected.length > 0 && { problem: `The mail server refused ${rejected.join(", ")}.` }),
    };
  } catch (error) {
    if (signal.aborted) return { status: "failed", problem: "The mail server did not answer in time." };
    return outcomeOf(error as SmtpError);
  }
}

/** A wrong password or certificate is tried again, since the operator can mend it. */
function outcomeOf(error: SmtpError): Outcome {
  const { code = "", responseCode = 0 } = error;
  // The reply to a login may repeat it.
  if (code === "EAUTH") return { status: "failed", problem: "The mail server refused the user name or the password." };
  const isPermanent = responseCode >= 500 && ["EENVELOPE", "EMESSAGE"].includes(code);
  const cause = messageOf(error).replace(/\s+/g, " ").slice(0, 300);
  return { status: isPermanent ? "refused" : "failed", problem: `The e-mail was not sent: ${cause}` };
}
