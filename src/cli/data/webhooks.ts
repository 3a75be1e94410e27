import { Argument, type Command } from "commander";
import type { ListedWebhook } from "../../operations/webhooks.ts";
import { type EmailVendor, emailVendorSchema } from "../../sources/email/signing-keys.ts";
import { withOperations } from "../client.ts";
import { callAndPrint, commonOf, noInput, printResult } from "../command.ts";
import { table } from "../table.ts";
import type { Terminal } from "../terminal.ts";
import { type EncodingFlag, encodingOption, readText } from "../text-input.ts";

export function addWebhooksCommand(program: Command): void {
  const vendorArgument = new Argument("<vendor>").choices(emailVendorSchema.options);
  const webhooks = program.command("webhooks").description("take e-mail events from SendGrid and Mailgun");
  webhooks
    .command("list", { isDefault: true })
    .description("show where each vendor is to send, and whether its key is set")
    .action(callAndPrint("webhooks", noInput, render));
  webhooks
    .command("set")
    .description("set the key that checks a vendor's signatures")
    .addArgument(vendorArgument)
    .argument("[key]", "SendGrid's verification key, or Mailgun's HTTP webhook signing key (default: stdin)")
    .addOption(encodingOption())
    .action(async (vendor: EmailVendor, given: string | undefined, flags: EncodingFlag, command: Command) => {
      const common = commonOf(command);
      // Read first, so that the folder is not locked while somebody types.
      const key = given ?? (await readKey(common.terminal, flags));
      printResult(common, await withOperations(common, (call) => call("setWebhook", { vendor, key })), render);
    });
  webhooks
    .command("remove")
    .description("remove a vendor's key, after which its requests are refused")
    .addArgument(vendorArgument)
    .action(callAndPrint("removeWebhook", ([vendor]: [EmailVendor]) => ({ vendor }), render));
}

function readKey(terminal: Terminal, { encoding }: EncodingFlag): Promise<string> {
  if (terminal.stdin.isTTY) terminal.say("Paste the key, then press Enter and Ctrl-D.");
  return readText(terminal, { file: "-", encoding, what: "the key" });
}

function render(webhooks: readonly ListedWebhook[]): string[] {
  const rows = webhooks.map(({ vendor, hasKey, path }) => [vendor, hasKey ? "set" : "not set", path]);
  return table([["vendor", "key", "path on the server"], ...rows]);
}
