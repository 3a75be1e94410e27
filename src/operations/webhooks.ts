import * as z from "zod";
import type { WebhookStatus } from "../library/webhooks.ts";
import { changed } from "../model/audit.ts";
import { emailVendorSchema, signingKeySchema } from "../sources/email/signing-keys.ts";
import { type Context, operation, project } from "./operation.ts";

export interface ListedWebhook extends WebhookStatus {
  /** Where on this server the vendor is to send. It holds the write key. */
  readonly path: string;
}

export const WEBHOOK_OPERATIONS = {
  webhooks: operation({
    route: "GET /api/webhooks",
    summary: "List the e-mail webhooks, with the path that each vendor sends to",
    access: "admin",
    run: async (_, context) => withPaths(await project(context).webhooks.list(), context),
  }),
  setWebhook: operation({
    route: "POST /api/webhooks/set",
    summary: "Set the key that checks a vendor's signatures",
    access: "admin",
    input: signingKeySchema,
    run: async ({ vendor, key }, context) => withPaths(await project(context).webhooks.set(vendor, key), context),
    audit: ({ vendor }) => changed(`Set the key of the ${vendor} webhook`),
  }),
  removeWebhook: operation({
    route: "POST /api/webhooks/remove",
    summary: "Remove a vendor's key, after which its requests are refused",
    access: "admin",
    input: z.strictObject({ vendor: emailVendorSchema }),
    run: async ({ vendor }, context) => withPaths(await project(context).webhooks.remove(vendor), context),
    audit: ({ vendor }) => changed(`Removed the key of the ${vendor} webhook`),
  }),
};

function withPaths(webhooks: readonly WebhookStatus[], { folder, projectName }: Context): ListedWebhook[] {
  const key = encodeURIComponent(folder.keys(projectName).write);
  return webhooks.map((webhook) => ({ ...webhook, path: `/webhooks/${webhook.vendor}/${key}` }));
}
