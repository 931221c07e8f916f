/** Every error code, with the HTTP status that the API and the network door give it. */
const STATUS_OF_CODE = {
  INVALID: 400,
  UNAUTHENTICATED: 401,
  ORIGIN_DENIED: 403,
  EFFECT_DENIED: 403,
  SCOPE_DENIED: 403,
  POLICY_REFUSED: 403,
  INSPECTION_BLOCKED: 403,
  UNAVAILABLE: 404,
  STALE_EPOCH: 409,
  LEASE_EXPIRED: 409,
  SLOT_BUSY: 409,
  OTHER_HOST: 409,
  BINDING_MISMATCH: 409,
  RECORD_CLAIMED: 409,
  DUPLICATE_EFFECT: 409,
  STALE_EFFECT: 409,
  STALE_REVISION: 409,
  RESTORE_INTERRUPTED: 409,
  /** Evidence that may not be signed or merged. */
  REFUSED: 422,
  LIMIT: 429,
  INTERNAL: 500,
  UPSTREAM_FAILED: 502,
  BROWSER_FAILED: 503,
  STORE_FAILED: 503,
  INSPECTION_FAILED: 503,
} as const;

export type ErrorCode = keyof typeof STATUS_OF_CODE;

type Details = Readonly<Record<string, unknown>>;

export function isErrorCode(code: unknown): code is ErrorCode {
  return typeof code === "string" && Object.hasOwn(STATUS_OF_CODE, code);
}

/**
 * The one error that laneproof shows to people and agents. Its message names the cause and the fix,
 * and holds no secret: the CLI, the API and both doors print it as it is.
 */
export class LaneproofError extends Error {
  override readonly name: string = "LaneproofError";
  readonly code: ErrorCode;
  readonly status: number;
  /** What a program needs to know of work that was partly done, such as the requests that a failed restore had sent. */
  readonly details: Details | undefined;

  constructor(
    code: ErrorCode,
    message: string,
    options: { cause?: unknown; status?: number; details?: Details } = {},
  ) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    this.code = code;
    this.details = options.details;
    this.status = options.status ?? STATUS_OF_CODE[code];
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
