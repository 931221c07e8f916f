const NOTES = {
  unknown:
    'The time ran out, so what became of the call is unknown. What had not been sent by then never will be. Look at "effects" and a "snapshot" before you repeat it.',
  held: 'A request is waiting for a person to approve it. Do not repeat the call: "effects" with "wait" tells when it is settled.',
  dialog:
    'A dialog is open, and blocks the page. Answer it with "dialog", then look at what the call has done.',
  "not-done": "Nothing was done.",
  "partly-done": "The call stopped halfway.",
} as const;

/** Ends a call early with a result, not an error. Its message is the result's note. */
export class EarlyEnd extends Error {
  readonly outcome: keyof typeof NOTES;

  constructor(outcome: keyof typeof NOTES, why?: string) {
    super(why === undefined ? NOTES[outcome] : `${NOTES[outcome]} ${why}`);
    this.outcome = outcome;
  }
}
