const MIB = 2 ** 20;

/** How much one host takes on. docs/limits.md gives the same figures, and a test keeps the two alike. */
export const LIMITS = {
  lanes: 256,
  lanesOfActor: 128,
  /** For each caller. A lane's renewals are counted separately. */
  apiCalls: { perSecond: 1000, burst: 5000 },
  apiBodyBytes: MIB,
  /** What stays free on the state folder's disk, for the store, the audit log and the records. */
  freeAfterDownloadsBytes: 512 * MIB,
  freeAfterUploadsBytes: 128 * MIB,
  /** Of a call's body and of a CDP command. Chromium drops a command that is nested over 300 deep, with no answer. */
  jsonDepth: 290,
  jsonValues: 2_000_000,

  // Per lane.
  pages: 100,
  contexts: 32,
  connections: 64,
  passes: 256,
  toolCalls: 64,
  /** A development server's page can have thousands of modules. */
  requests: { perSecond: 2000, burst: 20_000 },
  heldRequests: 64,
  /** Of the picture that goes with one. */
  heldPictureBytes: MIB,
  /** Of the bodies over 1 MiB that wait on disk to be judged and sent. */
  uploadBytes: 16 * 1024 * MIB,
  /** Over the lane's life. */
  downloads: 10_000,
  downloadBytes: 64 * 1024 * MIB,
  /** Over the lane's life, of those that readiness keeps with its record, and the size of one. */
  keptScreenshots: 25,
  keptScreenshotBytes: 8 * MIB,
  /** One message of a WebSocket whose messages are judged. */
  judgedMessageBytes: 16 * MIB,
  /** In device pixels: one screenshot, and all that the lane is taking at once. */
  capturePixels: 160_000_000,
  captureSide: 250_000,
  waitingCaptures: 200,
  viewportPixels: 70_000_000,
  windowSide: 4096,
  paperInches: 2500,
  /** Of the storage quotas that its clients set. */
  quotaBytes: 256 * MIB,
  /** With `events`, this keeps a lane's record to a size that can be made in memory. */
  effects: 100_000,
  events: 50_000,
  /** The latest pages and dialogs that its timeline and record keep. */
  browsingEvents: 5000,

  // Per client of the command door.
  sessions: 2000,
  unansweredCommands: 20_000,
  messageBytes: 90 * MIB,
  /** One answer or event from the browser. */
  answerBytes: 100 * MIB,
  /** Parsing blocks the event loop in proportion to the values. The accessibility tree of 50,000 nodes has half as many. */
  answerValues: 6_000_000,
  /** The timeout of a command that waits for nothing, on a page that answers other commands. */
  answerSeconds: 60,
  unreadBytes: 128 * MIB,

  consoles: 64,
  consoleMessageBytes: MIB,
  /** In each direction: a console's queued messages, and what it has left unread. */
  consoleBacklogBytes: 16 * MIB,
} as const;
