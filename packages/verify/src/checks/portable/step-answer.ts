/** How a host answered a step. Only `refused` says that nothing was done: after an `error` that is unknown. */
export type StepAnswer<Result = unknown> =
  | { readonly answer: "done"; readonly result: Result }
  | { readonly answer: "refused" | "error"; readonly message: string };
