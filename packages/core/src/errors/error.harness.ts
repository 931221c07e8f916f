/** A refusal as "CODE: message", so that one assertion checks both. "ok" if there is none. */
export function said(refusal) {
  return refusal === undefined ? "ok" : `${refusal.code}: ${refusal.message}`;
}

/** The same for what `work` throws. */
export function thrown(work) {
  try {
    work();
    return "ok";
  } catch (error) {
    return said(error);
  }
}
