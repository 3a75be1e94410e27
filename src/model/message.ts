/** A page of the project's dashboard. The server's address is put before it when the message is sent. */
export interface MessageLink {
  readonly label: string;
  /** From `query/dashboard-paths.ts`. */
  readonly path: string;
}

/** A row of a table of numbers. */
export interface MessageFigure extends MessageLink {
  readonly value?: string;
  /** Beside the value, such as its change. */
  readonly note?: string;
}

/** What Footfall sends to a destination. Every text is plain, and is escaped when it is sent. It holds no personal data. */
export interface Message {
  /** For programs: words joined by full stops, such as `alert.fired`. */
  readonly type: string;
  /** One line: an e-mail's subject. */
  readonly title: string;
  readonly lines: readonly string[];
  readonly figures?: readonly MessageFigure[];
  readonly links: readonly MessageLink[];
  /** The same facts as JSON. Only a signed webhook gets them. */
  readonly data: object;
}
