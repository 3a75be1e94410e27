export const SASL_MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512"] as const;

/** Certificates and keys as PEM text. Without `ca`, Node's own authorities are trusted. */
export interface TlsSettings {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly passphrase?: string;
}

export interface SaslSettings {
  readonly mechanism: (typeof SASL_MECHANISMS)[number];
  readonly username: string;
  readonly password: string;
}

/** Holds secrets: never log it. */
export interface KafkaSettings {
  /** Each as `host:port`. */
  readonly brokers: readonly string[];
  readonly topic: string;
  readonly tls?: TlsSettings;
  readonly sasl?: SaslSettings;
  /** An event older than its message by more than this goes to the rejects list. */
  readonly maxLatenessMs?: number;
}
